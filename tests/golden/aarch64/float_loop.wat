;; A loop keeps its float and integer locals in registers.
(func (param $x f64) (param $turns i32) (result f64) (local $sum f64)
  (loop $again
    (local.set $sum (f64.add (f64.mul (local.get $sum) (local.get $x)) (local.get $x)))
    (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
  (local.get $sum))

(;
.function function_0 (f64, i32) -> (f64)
L0:
    local_get 2
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x30
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .3c
            18  fmov d1, xzr
            1c  str d0, [x28]
    local_get 0
    f64_mul
            20  fmul d1, d1, d0
    local_get 0
    f64_add
            24  fadd d1, d1, d0
    local_set 2
    local_get 1
    i32_const 1
    i32_sub
            28  sub w0, w0, #0x1
    local_tee 1
    br_if L0
            2c  cbnz w0, .20
    local_get 2
    return
            30  fmov d0, d1
            34  ldr x30, [sp], #0x10
            38  ret
    local_get 2
            3c  bl <slow call>
;)
