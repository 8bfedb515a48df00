;; A constant is an immediate of the instruction that takes it, and constant arithmetic is folded.
(func (param $x i32) (result i32)
  (i32.xor
    (i32.and (i32.add (local.get $x) (i32.mul (i32.const 6) (i32.const 7))) (i32.const 0xff0))
    (i32.const 1)))

(;
.function function_0 (i32) -> (i32)
    local_get 0
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x28
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .2c
    i32_const 6
    i32_const 7
    i32_mul
    i32_add
            18  add w0, w0, #0x2a
    i32_const 4080
    i32_and
            1c  and w0, w0, #0xff0
    i32_const 1
    i32_xor
            20  eor w0, w0, #0x1
    return
            24  ldr x30, [sp], #0x10
            28  ret
    local_get 0
            2c  bl <slow call>
;)
