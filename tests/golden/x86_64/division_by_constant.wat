;; Division by a constant is a multiplication, with no check for zero.
(func (param $x i32) (result i32)
  (i32.div_u (local.get $x) (i32.const 10)))

(;
.function function_0 (i32) -> (i32)
    local_get 0
             0  lea rax, [rbp-0x60]
             4  cmp rax, [<stack limit>]
             b  ja .1e
    i32_const 10
    i32_div_u
             d  mov eax, esi
             f  imul rax, [=0xcccccccd]
            17  shr rax, 0x23
            1b  mov eax, eax
    return
            1d  ret
    local_get 0
            1e  call <slow call>
;)
