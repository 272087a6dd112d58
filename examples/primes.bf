1>1+:"O"`#@_:6g"x"-!#v_:.:05p::*>:"O"`#v_:"x"\6pv
                                ^           +g50<
 ^                   <                $<

A sieve for the primes below 80. Row 6 holds the marks.
