&>:.:1-!#@_:2%#v_2/v
 ^         +1*3<
 ^                 <

Reads a number and prints its Collatz sequence.
