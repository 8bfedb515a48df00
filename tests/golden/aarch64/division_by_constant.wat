;; Division by a constant is a multiplication, with no check for zero.
(func (param $x i32) (result i32)
  (i32.div_u (local.get $x) (i32.const 10)))

(;
.function function_0 (i32) -> (i32)
    local_get 0
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x20
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .34
    i32_const 10
    i32_div_u
            18  mov w16, #0xcccd
            1c  movk w16, #0xcccc, lsl #16
            20  mul x0, x0, x16
            24  lsr x0, x0, #0x23
            28  mov w0, w0
    return
            2c  ldr x30, [sp], #0x10
            30  ret
    local_get 0
            34  bl <slow call>
;)
