;; A load that only the next instruction reads becomes its operand, or goes to a scratch register.
(memory 1)
(func (param $sum i32) (param $at i32) (result i32)
  (i32.add (local.get $sum) (i32.load (local.get $at))))

(;
.function function_0 (i32, i32) -> (i32)
    local_get 0
             0  lea rax, [rbp-0x58]
             4  cmp rax, [<stack limit>]
             b  ja .13
    local_get 1
    i32_load 0
    i32_add
             d  mov eax, esi
             f  add eax, [rbx+rdi]
    return
            12  ret
    local_get 0
            13  call <slow call>
;)
