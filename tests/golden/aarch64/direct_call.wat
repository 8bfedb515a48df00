;; Arguments and the result travel in registers, and a call goes straight to its callee.
(func $scale (param $count i32) (param $unit f64) (result f64)
  (f64.mul (f64.convert_i32_s (local.get $count)) (local.get $unit)))
(func $twice (param $unit f64) (result f64)
  (call $scale (i32.const 2) (local.get $unit)))

(;
.function scale (i32, f64) -> (f64)
    local_get 0
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x28
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .2c
    f64_convert_i32_s
            18  scvtf d1, w0
    local_get 1
    f64_mul
            1c  fmul d1, d1, d0
    return
            20  fmov d0, d1
            24  ldr x30, [sp], #0x10
            28  ret
    local_get 0
            2c  bl <slow call>
.function twice (f64) -> (f64)
    i32_const 2
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x20
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .30
    local_get 0
    call scale
            18  mov w0, #0x2
            1c  add x28, x28, #0x10
            20  bl scale
            24  sub x28, x28, #0x10
    return
            28  ldr x30, [sp], #0x10
            2c  ret
    i32_const 2
            30  bl <slow call>
;)
