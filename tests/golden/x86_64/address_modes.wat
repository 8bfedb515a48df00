;; An access adds its own base and offset, a scaled sum is one instruction, and no bound is checked.
(memory 1)
(func (param $array i32) (param $index i32)
  (i32.store8 offset=12
    (local.get $array)
    (i32.load16_s (i32.add (local.get $array) (i32.shl (local.get $index) (i32.const 1))))))

(;
.function function_0 (i32, i32) -> ()
    local_get 0
             0  lea rax, [rbp-0x48]
             4  cmp rax, [<stack limit>]
             b  ja .19
    local_get 0
    local_get 1
    i32_const 1
    i32_shl
    i32_add
             d  lea eax, [rsi+rdi*2]
    i32_load16_s 0
            10  movsx eax, word ptr [rbx+rax]
    i32_store8 12
            14  mov [rbx+rsi+0xc], al
    return
            18  ret
    local_get 0
            19  call <slow call>
;)
