5>  v
   v?v
   123
   >>>.1-:#v_@
 ^         <

Rolls a three-sided die five times.
