\ The sieve of Eratosthenes.

10000 constant size
create composite  size allot

: prime? ( n -- flag )  composite + c@ 0= ;
: strike ( p -- )  size over dup * do  true composite i + c!  dup +loop drop ;
: sieve ( -- )
  2 begin  dup dup * size <  while
    dup prime? if dup strike then  1+
  repeat drop ;
: count ( -- n )  0  size 2 do  i prime? if 1+ then  loop ;

sieve
30 2 do  i prime? if i . then  loop cr
count . ." primes below " size . cr
