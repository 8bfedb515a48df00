;; A comparison, a test for zero and a test of a bit each fuse with their branch.
(func (param $x i32) (param $y i32) (result i32)
  (block $out
    (br_if $out (i32.lt_s (local.get $x) (local.get $y)))
    (br_if $out (i32.eqz (local.get $y)))
    (br_if $out (i32.and (local.get $x) (i32.const 8)))
    (return (i32.const 1)))
  (i32.const 2))

(;
.function function_0 (i32, i32) -> (i32)
    local_get 0
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x28
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .40
    local_get 1
    i32_lt_s
    br_if L13
            18  cmp w0, w1
            1c  b.lt .34
    local_get 1
    i32_eqz
    br_if L13
            20  cbz w1, .34
    local_get 0
    i32_const 8
    i32_and
    br_if L13
            24  tbnz w0, #0x3, .34
    i32_const 1
    return
            28  mov w0, #0x1
            2c  ldr x30, [sp], #0x10
            30  ret
L13:
    i32_const 2
    return
            34  mov w0, #0x2
            38  ldr x30, [sp], #0x10
            3c  ret
    local_get 0
            40  bl <slow call>
;)
