;; A loop keeps its float and integer locals in registers.
(func (param $x f64) (param $turns i32) (result f64) (local $sum f64)
  (loop $again
    (local.set $sum (f64.add (f64.mul (local.get $sum) (local.get $x)) (local.get $x)))
    (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
  (local.get $sum))
