19>\2+:.\:2%"*"+50p1-:#v_@
  ^                    <

Rewrites its own operator at (5, 0): it adds 2 and doubles by turns.
