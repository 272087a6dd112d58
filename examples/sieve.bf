&09p019p1>1+:09g\`!#v_:01-g#v_:19g+19p:29p::*>:09g\`!#v_::01-p29g+v
                                             ^                    <
         ^                  <                        $<
                    >19g.@

Reads a number and adds up the primes below it. Its marks are in row -1,
outside the torus, so it needs --memory unbounded.
