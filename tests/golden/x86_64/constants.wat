;; A constant is an immediate of the instruction that takes it, and constant arithmetic is folded.
(func (param $x i32) (result i32)
  (i32.xor
    (i32.and (i32.add (local.get $x) (i32.mul (i32.const 6) (i32.const 7))) (i32.const 0xff0))
    (i32.const 1)))

(;
.function function_0 (i32) -> (i32)
    local_get 0
             0  lea rax, [rbp-0x58]
             4  cmp rax, [<stack limit>]
             b  ja .1a
    i32_const 6
    i32_const 7
    i32_mul
    i32_add
             d  lea eax, [rsi+0x2a]
    i32_const 4080
    i32_and
            10  and eax, 0xff0
    i32_const 1
    i32_xor
            16  xor eax, 1
    return
            19  ret
    local_get 0
            1a  call <slow call>
;)
