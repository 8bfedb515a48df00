opforge profile 1
machine Machine
op 48188269 2007 get_local
op 9709691 720 set_local
op 6649586 323 get_upvalue
op 5600880 329 get_field
op 4533056 110 add
op 4517690 110 get_item
op 3971446 434 int
op 3726187 333 call
op 3654440 90 multiply
op 3392568 141 jump_unless
op 3211990 174 return
op 2444562 35 jump_if
op 2363369 84 add_int
op 2156587 105 jump
op 2135920 96 set_item
op 2120594 66 count
op 1862198 55 modulo
op 1801244 84 is_truthy
op 1402866 45 subtract
op 1349744 25 equal_int
op 1299560 52 subtract_int
op 937686 132 result
op 925338 4 step
op 895695 71 set_field
op 892841 30 get_index
op 874296 12 greater
op 845959 118 nil
op 842357 75 get_method
op 834228 16 float
op 701851 4 bit_and
op 626790 15 set_upvalue
op 597144 20 less
op 547248 138 fill
op 540250 35 boolean
op 522341 109 pop
op 474550 47 or
op 473664 9 bit_xor
op 438227 109 string
op 433148 12 true
op 431350 16 iterate
op 429660 24 equal_string
op 413395 41 return_open
op 406816 7 next_item
op 375400 21 tail_call
op 374527 3 less_int
op 363870 25 false
op 346271 42 length
op 346050 6 open
op 325732 10 equal
op 319808 27 set_result
op 312586 14 divide
op 298377 38 call_any
op 294943 88 new_table
op 288000 17 call_select
op 265832 4 less_equal
op 226238 6 call_floor
op 213458 16 add_closer
op 209008 11 set_index
op 191628 66 begin_count
op 184036 6 tail_call_any
op 173100 2 can_resume
op 173100 2 enter_thread
op 173100 2 leave_thread
op 173100 2 resume
op 172950 4 begin_yield
op 172950 4 yield
op 170789 4 call_type
op 168790 19 shift_right
op 161477 20 unprotect
op 161477 18 mark
op 161477 18 protect
op 159720 3 call_byte
op 149539 18 succeed
op 140014 19 and
op 134845 82 get_cell
op 130402 11 native2
op 129054 3 next_pair
op 126950 6 native3
op 92775 1 less_equal_int
op 90001 2 tail_call_setmetatable
op 89527 7 begin_items
op 89527 7 call_ipairs
op 89382 88 capture_cell
op 85787 117 closure
op 84001 1 call_abs
op 78820 6 call_sub
op 69020 4 prepend
op 63067 68 new_cell
op 60522 16 native1
op 58543 12 concatenate
op 52640 1 call_sqrt
op 49443 4 append
op 35000 2 shift_left
op 29000 1 is_function
op 27000 3 call_max
op 25372 5 greater_int
op 24722 19 native
op 23996 1 greater_equal
op 23719 4 begin_steps
op 17883 1 return_test
op 17500 1 floor_divide
op 16200 3 call_assert
op 12050 3 negate
op 11938 18 recover
op 7906 3 begin_pairs
op 7906 3 call_pairs
op 6442 5 call_setmetatable
op 3020 1 is_nil
op 2310 1 tail_call_char
op 2283 27 capture_upvalue
op 440 1 call_insert
op 70 1 bit_not
op 56 20 set_cell
op 16 16 call_ceil
op 8 6 add_barriers
op 0 36 take_closer
op 0 2 fail_thread
pair 19292557 742 get_local get_local
pair 3873141 109 get_local get_field
pair 3862089 259 set_local get_local
pair 3043835 163 set_local set_local
pair 2851056 66 get_local get_item
pair 2837096 87 get_upvalue get_local
pair 2667678 124 get_field get_local
pair 2022035 143 get_local call
pair 2020407 65 jump_unless get_local
pair 1959414 42 get_local multiply
pair 1842339 34 get_local add
pair 1758311 16 count get_local
pair 1678331 24 jump_if get_local
pair 1668596 24 call get_local
pair 1609861 47 set_local jump
pair 1506802 4 call get_upvalue
pair 1498533 32 get_item get_local
pair 1465725 59 jump get_local
pair 1454631 40 get_local add_int
pair 1434021 26 multiply get_local
pair 1392188 96 get_local int
pair 1348627 27 add get_local
pair 1320978 171 get_upvalue get_field
pair 1315566 42 int modulo
pair 1279069 48 get_local subtract_int
pair 1235898 38 add set_local
pair 1221950 13 get_local equal_int
pair 1057083 22 add_int set_local
pair 940527 19 set_item count
pair 917578 0 step get_local
pair 915887 7 equal_int jump_if
pair 914288 6 get_item add
pair 902739 16 is_truthy jump_if
pair 898505 68 is_truthy jump_unless
pair 882260 58 get_local set_item
pair 815550 25 int multiply
pair 705160 21 get_local set_field
pair 700890 32 get_local is_truthy
pair 699874 31 get_local subtract
pair 689392 23 get_local get_upvalue
pair 683720 101 result set_local
pair 671872 20 add int
pair 671800 64 get_local get_method
pair 655525 2 set_item step
pair 634963 5 greater jump_unless
pair 633227 13 multiply add
pair 590853 22 set_local count
pair 572359 14 subtract get_local
pair 559733 1 bit_and get_local
pair 559733 1 subtract_int bit_and
pair 552865 15 get_upvalue int
pair 537166 1 get_item greater
pair 537166 1 subtract get_item
pair 525302 3 float get_local
pair 512847 4 add float
pair 510717 10 modulo set_local
pair 504932 9 get_local modulo
pair 476118 10 jump_unless get_upvalue
pair 476054 5 get_item is_truthy
pair 469626 18 get_field multiply
pair 465790 10 set_upvalue get_upvalue
pair 439299 16 less jump_unless
pair 439225 17 get_upvalue get_upvalue
pair 433807 17 equal_int jump_unless
pair 424742 5 get_field get_index
pair 419886 0 return set_local
pair 414185 25 get_local return
pair 414097 11 set_field set_local
pair 403718 5 multiply subtract
pair 395351 25 get_item set_local
pair 383237 18 get_method get_local
pair 381252 5 get_local true
pair 381252 1 true set_item
pair 381124 44 get_field get_field
pair 376222 0 return add
pair 374527 3 get_local less_int
pair 371139 22 set_field get_local
pair 364290 9 modulo set_upvalue
pair 357207 14 get_local get_index
pair 346325 53 nil return
pair 342279 12 return get_local
pair 341479 8 get_index get_local
pair 334772 54 int call
pair 327280 16 modulo add_int
pair 324727 0 return pop
pair 320430 7 add_int return
pair 317518 9 subtract_int get_item
pair 317289 0 jump next_item
pair 311452 4 add_int get_item
pair 309114 5 jump_if get_upvalue
pair 306642 0 jump_if count
pair 304594 8 boolean return
pair 300245 4 get_local float
pair 298356 1 add multiply
pair 298356 1 multiply set_item
pair 297982 26 int get_item
pair 295368 0 return is_truthy
pair 293951 16 equal_string jump_unless
pair 287754 11 get_local tail_call
pair 285920 4 get_field subtract
pair 285188 24 get_method call
pair 284620 12 multiply int
pair 284550 5 iterate get_local
pair 281375 5 add return
pair 280674 91 fill fill
pair 280000 2 bit_xor int
pair 279891 21 get_local equal_string
pair 278302 22 set_local get_upvalue
pair 275051 33 get_local length
pair 270000 15 get_local call_select
pair 266574 47 new_table fill
pair 263489 5 subtract_int call
pair 262893 0 jump_unless step
pair 262476 20 count get_upvalue
pair 259311 4 multiply return
pair 254066 2 less_equal jump_unless
pair 253966 31 result result
pair 244180 2 less_int jump_unless
pair 236788 20 get_local set_result
pair 235300 0 return iterate
pair 233262 2 float less
pair 231185 7 next_item get_local
pair 227109 39 string get_local
pair 226238 6 divide call_floor
pair 225000 0 or add
pair 216911 24 get_field get_upvalue
pair 214950 6 nil nil
pair 214038 21 boolean is_truthy
pair 213458 16 get_local add_closer
pair 210499 2 get_upvalue less
pair 210028 1 false set_item
pair 210028 1 get_local false
pair 210010 5 get_local divide
pair 193240 3 multiply set_local
pair 189000 6 call_select or
pair 184000 2 add_int set_upvalue
pair 184000 2 get_upvalue add_int
pair 183724 12 jump_unless jump
pair 179203 48 pop get_local
pair 177600 7 get_field call
pair 176200 5 get_field add
pair 175631 0 next_item get_upvalue
pair 173500 3 get_upvalue return
pair 173223 0 tail_call get_upvalue
pair 173100 2 can_resume boolean
pair 173100 2 enter_thread resume
pair 173100 2 get_upvalue can_resume
pair 173100 2 leave_thread return_open
pair 173100 2 open enter_thread
pair 172950 4 begin_yield yield
pair 172950 4 open begin_yield
pair 172950 0 yield leave_thread
pair 170850 1 set_result open
pair 170850 0 return_open iterate
pair 170789 4 get_local call_type
pair 170700 0 resume jump
pair 170440 10 pop get_upvalue
pair 168790 19 int shift_right
pair 167125 0 call_any get_upvalue
pair 164965 4 get_local greater
pair 162927 0 tail_call get_local
pair 161462 5 get_local unprotect
pair 161462 3 get_local call_any
pair 161462 3 mark set_local
pair 161462 3 protect mark
pair 159720 3 get_local call_byte
pair 159042 46 int get_local
pair 158524 3 shift_right bit_xor
pair 157036 0 return tail_call_any
pair 156992 48 int set_local
pair 156000 1 get_upvalue add
pair 155722 4 get_item set_item
pair 154507 3 subtract return
pair 154374 11 set_item set_local
pair 149769 3 call_type equal_string
pair 149725 4 get_upvalue call
pair 149524 3 unprotect succeed
pair 149523 0 succeed result
pair 149208 42 begin_count get_local
pair 148958 26 set_result return
pair 148290 26 get_method string
pair 145574 21 int get_upvalue
pair 142415 1 equal jump_if
pair 142415 1 get_field equal
pair 142118 3 int bit_and
pair 141239 5 equal boolean
pair 140070 2 bit_xor set_local
pair 140000 1 bit_and get_item
pair 140000 1 call_byte bit_xor
pair 140000 1 get_item bit_xor
pair 139938 0 return result
pair 139616 1 greater jump_if
pair 139050 4 return get_upvalue
pair 138884 3 fill get_upvalue
pair 135860 6 get_index set_local
pair 135803 18 get_field string
pair 133933 6 jump_unless int
pair 132461 1 get_index call
pair 132461 1 nil protect
pair 132461 0 call nil
pair 131872 0 return return
pair 130650 1 get_local and
pair 130399 0 call native2
pair 130347 1 less_int jump_if
pair 130296 1 get_local less_equal
pair 130036 0 tail_call_any get_local
pair 130016 17 and get_upvalue
pair 130000 1 iterate get_upvalue
pair 130000 1 modulo equal
pair 130000 1 modulo get_upvalue
pair 129054 3 next_pair get_local
pair 128000 1 add_int set_field
pair 128000 1 get_field add_int
pair 128000 1 modulo get_local
pair 128000 0 return get_method
pair 127118 15 set_item jump
pair 126700 6 set_item get_upvalue
pair 126008 17 set_local result
pair 124770 5 int return
pair 124689 6 equal_string jump_if
pair 123770 1 get_item less_equal
pair 121148 0 jump next_pair
pair 116818 0 call native3
pair 116700 0 jump pop
pair 116025 6 add_closer get_local
pair 115736 0 jump_unless return
pair 113625 37 set_item get_local
pair 113363 33 or int
pair 110825 2 modulo return
pair 110521 8 call int
pair 109075 3 get_upvalue nil
pair 107545 4 nil set_local
pair 106664 18 get_cell get_local
pair 105777 2 jump_unless nil
pair 105500 0 return call_any
pair 105306 1 get_index is_truthy
pair 105280 2 subtract set_local
pair 103967 5 get_local set_index
pair 101108 61 set_local int
pair 99750 4 modulo equal_int
pair 97950 3 get_local open
pair 95148 16 length add_int
pair 93497 1 jump_if int
pair 93428 4 get_item call
pair 93000 3 get_field set_local
pair 92775 1 get_local less_equal_int
pair 92775 1 less_equal_int jump_unless
pair 92700 1 set_index set_local
pair 90001 2 get_upvalue tail_call_setmetatable
pair 90001 2 tail_call_setmetatable return_open
pair 89527 7 add_closer begin_items
pair 89527 7 begin_items next_item
pair 89527 7 call_ipairs result
pair 88892 0 return get_index
pair 88133 6 get_local set_local
pair 87937 11 get_local less
pair 87075 1 get_field greater
pair 87075 1 greater boolean
pair 85106 5 get_local or
pair 84420 55 closure capture_cell
pair 84001 1 call_abs get_local
pair 84001 1 call_floor get_upvalue
pair 84001 1 call_floor new_table
pair 84001 1 get_local call_abs
pair 83106 0 native3 set_local
pair 81000 3 set_upvalue count
pair 79849 1 less jump_if
pair 79792 8 count nil
pair 79667 6 set_index get_local
pair 79292 1 get_upvalue greater
pair 78734 18 add_int get_local
pair 77808 3 false false
pair 77804 4 length call
pair 77241 14 subtract_int set_local
pair 77027 28 pop nil
pair 76550 8 get_local begin_count
pair 75000 1 get_field open
pair 72304 0 jump count
pair 71996 3 less boolean
pair 71833 3 get_index return
pair 70713 1 add get_upvalue
pair 70284 8 length add
pair 69020 4 prepend return_open
pair 68400 2 add_int set_index
pair 67680 2 set_field count
pair 65951 2 int add_int
pair 63067 68 new_cell set_local
pair 62496 2 add get_item
pair 62364 18 get_local new_cell
pair 62351 6 get_local new_table
pair 61920 7 get_upvalue length
pair 61692 3 get_index or
pair 60000 1 add_int set_item
pair 60000 1 get_item or
pair 56072 6 get_local get_cell
pair 55340 1 get_field less
pair 55333 1 get_upvalue call_ipairs
pair 55333 0 call_any int
pair 55305 56 set_local closure
pair 54049 0 or add_int
pair 54001 0 return_open pop
pair 54000 6 call_select begin_count
pair 54000 1 get_item multiply
pair 54000 1 set_upvalue get_local
pair 54000 0 jump return_open
pair 54000 0 tail_call_any result
pair 52648 2 float add
pair 52640 1 call_sqrt multiply
pair 52640 1 divide set_local
pair 52640 1 get_local call_sqrt
pair 52640 1 multiply divide
pair 52500 3 bit_xor set_upvalue
pair 50960 9 length begin_count
pair 50522 0 return_open set_local
pair 49936 8 int divide
pair 49024 1 false new_table
pair 49024 1 fill return
pair 49024 1 jump_unless false
pair 48887 0 return new_table
pair 48883 1 append return
pair 48883 0 return append
pair 48686 12 string call
pair 48000 3 multiply tail_call
pair 47800 6 add_int call
pair 46375 3 pop jump
pair 45000 11 int add
pair 44852 0 call native1
pair 44288 2 get_local call_sub
pair 42213 7 begin_count get_upvalue
pair 42020 1 call_sub prepend
pair 42020 0 return_open result
pair 41840 4 add_int get_upvalue
pair 41700 1 get_upvalue modulo
pair 37140 0 return add_int
pair 36078 2 equal jump_unless
pair 36078 2 subtract_int equal
pair 36000 1 call_floor get_local
pair 36000 1 modulo set_result
pair 35001 2 fill set_local
pair 35000 2 int shift_left
pair 35000 2 shift_left bit_xor
pair 34644 0 or return
pair 34602 0 return set_index
pair 31820 6 jump_unless string
pair 30000 3 fill set_item
pair 29484 1 get_field return
pair 29259 9 capture_cell return
pair 29020 6 add_int string
pair 29001 2 get_local protect
pair 29000 1 get_local is_function
pair 29000 1 is_function boolean
pair 29000 1 set_field get_upvalue
pair 28784 2 true true
pair 28734 2 string or
pair 28734 0 or set_field
pair 27740 0 return set_field
pair 27474 1 jump_if string
pair 27000 3 call_max get_upvalue
pair 27000 3 call_select prepend
pair 27000 3 int tail_call
pair 27000 2 get_local nil
pair 27000 0 call_any result
pair 27000 0 return call_max
pair 27000 0 return_open tail_call_any
pair 27000 0 tail_call int
pair 26655 7 get_cell call
pair 26400 1 multiply get_upvalue
pair 26000 1 add set_upvalue
pair 26000 1 capture_cell closure
pair 26000 1 capture_cell set_result
pair 26000 1 set_upvalue nil
pair 26000 0 return get_cell
pair 25698 5 get_local call_ipairs
pair 25372 5 greater_int jump_unless
pair 25200 0 native2 iterate
pair 25174 5 get_method int
pair 25019 3 call_any get_local
pair 24722 9 get_local native
pair 24001 0 return_open or
pair 23996 1 get_local greater_equal
pair 23996 1 greater_equal jump_unless
pair 23982 1 set_index nil
pair 23688 1 length return
pair 23000 6 string set_item
pair 22715 1 get_local begin_steps
pair 22435 0 begin_steps count
pair 22400 2 subtract_int call_sub
pair 22132 2 concatenate set_local
pair 21624 53 int int
pair 21020 1 call_type set_local
pair 19346 7 pop count
pair 19240 2 string set_local
pair 19200 2 get_item get_field
pair 18970 3 int get_cell
pair 18920 0 native2 concatenate
pair 18862 1 return int
pair 18714 13 new_table set_local
pair 18480 2 concatenate return
pair 18004 2 pop get_cell
pair 18000 2 call_select get_local
steps 4358 @move_enum:s call:s
steps 1923 set_local:s jump:
steps 1695 is_truthy:sT jump_unless:r
steps 1685 @move_enum:s @move_enum:s
steps 1359 get_upvalue: get_field:r get_field:r
steps 1224 add:ss count:
steps 1219 @move_enum:s @move_enum:s call:s
steps 1206 result: result: result:
steps 1201 get_field:s get_field:s multiply:sr
steps 1075 @move_enum:s @move_enum:s @move_enum:s call:s
steps 1063 modulo:rs add_int:r return:r
steps 1055 @move_enum:s @move_enum:i call:s
steps 1050 get_method:s call:s
steps 1032 get_upvalue: @move_enum:s call:s
steps 989 @move_enum:s @move_enum:s @move_enum:s @move_enum:s
steps 979 or:s @move_enum:i
steps 819 get_upvalue: get_field:r @move_enum:s @move_enum:s @move_enum:s
steps 797 @move_enum:s @move_enum:s call_select:s
steps 749 bit_and:sr add_int:s
steps 749 equal_int:sT jump_if:r subtract_int:s
steps 733 subtract:ss get_item:sr add:rs get_item:ss
steps 719 get_upvalue: @move_enum:s @move_enum:s call:s
steps 693 get_upvalue: get_field:r @move_enum:s
steps 690 get_field:s multiply:ss add:sr
steps 685 set_local:s set_local:s
steps 650 get_upvalue: get_upvalue: @move_enum:s @move_enum:s @move_enum:s
steps 627 equal_string:sT jump_unless:r
steps 618 set_item:ssi step:
steps 615 get_upvalue: multiply:ri
steps 615 modulo:ri set_upvalue:r get_upvalue:
steps 610 @move_enum:s @move_enum:s @move_enum:s call_select:s
steps 586 get_upvalue: get_field:r @move_enum:s call:s
steps 583 set_field:sr set_local:s set_field:ss set_local:s set_field:ss
steps 580 divide:ss call_floor:s
steps 570 set_local:i get_upvalue: get_field:r @move_enum:i @move_enum:i
steps 556 @move_enum:s @move_enum:s tail_call:s
steps 552 get_upvalue: get_field:r @move_enum:s call_type:s
steps 548 get_upvalue: get_field:s call:s
steps 547 add_int:s get_item:sr add:sr
steps 547 get_item:ss get_item:ss add:sr
steps 547 multiply:is set_item:ssr count:
steps 547 subtract_int:s get_item:sr add:sr
steps 543 set_item:ssi count:
steps 535 equal_int:sT jump_unless:r
steps 527 unprotect:s succeed:s
steps 525 equal_int:sT jump_if:r
steps 525 get_upvalue: get_field:r
steps 524 greater:srT jump_unless:r set_item:sss
steps 514 begin_yield:sr yield:s
steps 513 get_method:s @move_enum:i @move_enum:s call:s
steps 500 get_upvalue: get_field:s @move_enum:s call:s
steps 495 add:rs @move_enum:s or:r @move_enum:i
steps 495 add:ss modulo:ri set_upvalue:r count:
steps 495 result: set_local:s get_upvalue: multiply:ri
steps 495 set_local:i set_local:i set_local:i
steps 490 @move_enum:s @move_enum:s or:s
steps 490 prepend:ssT return_open:r
steps 486 add:ss return:r
steps 483 less_int:sT jump_unless:r multiply:ss multiply:ss
steps 477 @move_enum:s jump_unless:s
steps 477 add:rs add_int:s set_local:s set_local:s jump:
steps 477 add:sr less:riT jump_unless:r multiply:ss multiply:ss
steps 477 subtract:sr add:rs multiply:is multiply:rs
steps 463 set_local:s set_local:s set_local:s add_closer:s
steps 462 boolean:rT is_truthy:rT jump_if:r
steps 462 get_upvalue: can_resume:r
steps 462 leave_thread: return_open:s
steps 461 get_upvalue: get_field:s get_index:sr
steps 460 get_field:s get_field:s subtract:sr
steps 460 get_field:s multiply:ss subtract:sr
steps 450 get_method:s @move_enum:i call:s
steps 448 get_upvalue: multiply:ri modulo:ri set_upvalue:r get_upvalue:
steps 443 get_item:ssT is_truthy:rT jump_if:r
steps 423 @move_enum:s modulo:ss
steps 418 is_truthy:sT jump_unless:r is_truthy:s
steps 415 set_local:s add_closer:s
steps 414 get_upvalue: set_result:s
steps 414 open: enter_thread:ss resume:s
steps 412 @move_enum:i call:s
steps 411 result: set_local:s is_truthy:sT jump_if:r
steps 406 new_table:T fill:srT fill:sr
steps 404 new_cell:s closure:T capture_cell:r
steps 403 @move_enum:s @move_enum:s @move_enum:s @move_enum:s call_select:s
steps 399 bit_xor:sr set_upvalue:r
steps 396 @move_enum:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 395 get_upvalue: add:sr return:r
steps 378 get_field:s get_field:s equal:srT jump_if:r
steps 375 @move_enum:s @move_enum:s call_byte:s
steps 375 bit_xor:ss bit_and:ri
steps 375 get_item:sr shift_right:si bit_xor:sr
steps 375 get_item:ss bit_xor:sr multiply:ri
steps 375 get_upvalue: get_method:s
steps 374 get_item:ss set_item:ssr count:
steps 369 get_field:s get_field:s multiply:rs add:sr
steps 368 get_upvalue: tail_call_setmetatable:s
steps 364 get_upvalue: get_field:r get_field:s get_field:s get_index:sr call:s
steps 364 protect:i mark: set_local:s @move_enum:s @move_enum:s call_any:s
steps 362 get_upvalue: call:s
steps 362 get_upvalue: get_upvalue: less:sr
steps 362 set_local:s @move_enum:s and:r
steps 361 equal:srT boolean:r return:r
steps 361 get_field:s get_upvalue: get_field:s @move_enum:s
steps 361 get_upvalue: get_upvalue:
steps 361 greater:ssT jump_if:r less_equal:ssT jump_unless:r
steps 361 jump_unless:r get_upvalue: add_int:r
steps 361 modulo:si get_upvalue: modulo:ri
steps 361 multiply:si return:r
steps 361 set_upvalue:r get_upvalue: return:r
steps 360 equal_string:sT jump_if:r
steps 358 add:ss modulo:ri jump:
steps 358 get_field:s add:rs modulo:ri
steps 358 get_field:s add:rs modulo:ri set_field:sr
steps 358 get_field:s add:sr get_field:s subtract:sr return:r
steps 358 get_method:s @move_enum:s @move_enum:s @move_enum:i call:s
steps 358 set_local:s set_field:ss get_field:s add_int:r set_field:sr
steps 355 add:ss jump:
steps 352 get_item:ss get_item:ss less_equal:srT jump_unless:r
steps 352 less_int:sT jump_if:r equal_int:sT jump_unless:r
steps 340 get_index:ss get_index:sr
steps 340 length:s @move_enum:s @move_enum:s
steps 330 @move_enum:s @move_enum:s @move_enum:i
steps 330 get_upvalue: get_item:rs
steps 329 get_upvalue: length:r begin_count:ir
steps 325 get_index:ssT is_truthy:rT jump_unless:r
steps 323 add:rs modulo:ri return:r
steps 323 iterate:s @move_enum:s @move_enum:s
steps 309 set_local:s set_item:sss
steps 305 get_index:ss get_item:ss set_index:ssr
steps 305 get_item:ss get_item:ss set_item:ssr
steps 305 get_upvalue: subtract_int:s
steps 305 set_local:s set_item:sss count:
steps 304 set_local:s equal_string:sT jump_unless:r
steps 302 set_local:s get_method:s
steps 296 get_field:s get_field:s greater:srT boolean:r return:r
steps 295 get_upvalue: return:r
steps 290 @move_enum:s call_abs:s
steps 285 get_upvalue: @move_enum:s @move_enum:i tail_call:s
steps 285 get_upvalue: get_field:r get_field:r get_upvalue: @move_enum:s
steps 284 @move_enum:s @move_enum:s @move_enum:s
steps 282 get_upvalue: less:srT jump_if:r get_upvalue: greater:srT jump_unless:r
steps 281 get_upvalue: open: @move_enum:s
steps 274 begin_yield:ss yield:s
steps 274 get_upvalue: get_field:s open:
steps 274 iterate:s add:ss jump:
steps 271 get_field:s get_field:s multiply:sr return:r
steps 269 get_item:ss add_int:s set_local:s set_item:sss jump:
steps 269 get_upvalue: subtract:ss @move_enum:s call:s
steps 269 get_upvalue: subtract_int:s @move_enum:s call:s
steps 268 add:sr count:
steps 266 get_upvalue: get_upvalue: shift_left:ri
steps 262 set_local:s set_local:s set_local:s add_closer:s begin_items:
steps 260 get_item:ss add_int:s set_local:s set_item:sss
steps 259 get_field:s get_index:sr return:r
steps 259 get_upvalue: get_field:r @move_enum:s call_ipairs:s
steps 254 get_upvalue: get_field:s @move_enum:s tail_call:s
steps 248 set_item:sss count:
steps 245 add_int:s set_index:ssr get_index:ss
steps 245 add_int:s set_item:ssr count:
steps 240 set_local:i set_item:sss set_local:i set_item:sss
steps 236 get_field:s get_field:s less:srT boolean:r return:r
steps 236 set_local:i get_upvalue: get_field:r get_upvalue: call_ipairs:s
steps 235 get_field:s multiply:is get_field:s multiply:sr return:r
steps 233 iterate:s multiply:si get_item:si
steps 233 less_equal_int:sT jump_unless:r get_upvalue:
steps 233 multiply:sr add:sr modulo:ri
steps 233 open: @move_enum:s
steps 233 result: result: get_upvalue: add_int:r set_upvalue:r
steps 233 set_result:s return:s
steps 230 get_field:s multiply:sr
steps 230 get_upvalue: @move_enum:s @move_enum:s @move_enum:s call_sqrt:s
steps 230 get_upvalue: get_item:rs get_field:s get_field:s subtract:sr
steps 230 multiply:ss add:sr multiply:ss add:sr add:ri
steps 230 multiply:ss divide:sr get_field:s multiply:sr
steps 230 set_local:s get_field:s multiply:ss subtract:sr
steps 230 set_local:s set_local:s multiply:ss
steps 222 append:ss return:r
steps 222 equal_int:sT jump_unless:r new_table: fill:is fill:is return:r
steps 222 get_upvalue: subtract_int:s call:s
steps 222 length:s add:sr length:s add:sr
steps 222 new_table:T fill:sr get_upvalue: subtract_int:s call:s
steps 217 add:ss get_upvalue: get_item:si call:s
steps 217 get_item:siT is_truthy:rT jump_if:r return:i
steps 217 get_upvalue: get_item:si @move_enum:i call:s
steps 211 set_local:s get_method:s subtract_int:s
steps 209 greater:srT jump_unless:r
steps 205 @move_enum:s @move_enum:s @move_enum:s call_sub:s
steps 205 equal_int:rT jump_if:r
steps 205 get_upvalue: add_int:s @move_enum:s call:s
steps 205 iterate:s get_upvalue: modulo:sr
steps 202 @move_enum:s @move_enum:i @move_enum:i call:s
steps 197 get_item:srT is_truthy:rT jump_if:r
steps 197 get_item:ssT is_truthy:rT jump_if:r add:ss
steps 194 concatenate:s return:r
steps 194 set_local:s is_truthy:sT jump_unless:r
steps 193 add_int:s return:r
steps 191 add_int:s get_item:sr jump:
steps 191 is_truthy:sT jump_unless:r subtract_int:s equal:srT jump_unless:r
steps 190 add_int:r get_upvalue: get_field:r @move_enum:i
steps 190 get_upvalue: get_field:r @move_enum:i
steps 190 get_upvalue: get_field:r get_field:r divide:ss call_floor:s
steps 190 get_upvalue: get_upvalue: length:r
steps 190 modulo:ss set_result:r return:s
steps 190 new_table:T fill:srT fill:srT fill:srT fill:sr
steps 189 is_truthy:sT jump_unless:r less:ssT jump_unless:r
steps 189 subtract_int:s get_item:sr jump:
steps 188 is_truthy:sT jump_unless:r get_field:s add:sr get_field:s
steps 188 new_table:T fill:srT fill:sr count:
steps 185 set_local:s @move_enum:s @move_enum:s
steps 183 @move_enum:i call_sub:s
steps 183 get_method:s @move_enum:i @move_enum:i call:s
steps 173 get_cell: @move_enum:s @move_enum:s call:s
steps 172 get_field:s return:r
steps 172 subtract_int:s get_item:sr
steps 171 is_function:sT boolean:rT is_truthy:rT jump_if:r
steps 171 protect:s mark: set_local:s @move_enum:s @move_enum:s call_any:s
steps 171 set_field:ss get_field:s get_field:s @move_enum:s @move_enum:i call:s
steps 171 set_field:ss get_upvalue: get_field:r
steps 171 set_local:s set_field:ss set_local:s set_field:ss modulo:siT equal_int:r
steps 170 add_int:s get_item:sr
steps 168 length:s add_int:r set_item:sri
steps 167 @move_enum:s @move_enum:s call_sub:s
steps 166 @move_enum:s jump_if:s @move_enum:i or:r
steps 165 get_upvalue: get_item:rs @move_enum:s call:s
steps 162 closure:T capture_cell:r set_result:r
steps 162 get_cell: call:s
steps 162 get_upvalue: add:rs set_upvalue:r
steps 157 set_local:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 156 add_int:s set_result:r return:s
steps 156 get_cell: modulo:si add_int:r
steps 156 is_truthy:rT jump_if:r
steps 156 modulo:si add_int:r call:s
steps 155 equal_string:sT jump_unless:r get_upvalue:
steps 155 get_item:srT is_truthy:rT jump_if:r subtract:ss add:rs
steps 155 set_index:sss return:i
steps 155 set_item:sss set_item:sss jump:
steps 155 set_local:s set_local:s get_upvalue:
steps 155 unprotect:s set_result:s return:i
steps 154 length:s return:r
steps 153 recover:sT boolean:rT is_truthy:rT jump_unless:r
steps 151 get_item:ssT is_truthy:rT jump_if:r add_int:s
steps 151 multiply:ss begin_steps:rss
steps 145 result: set_local:s equal_string:sT jump_unless:r
steps 142 get_upvalue: add_int:s
steps 142 set_local:s set_field:ss set_local:s set_field:ss return:i
steps 138 @move_enum:i @move_enum:s call:s
steps 138 get_field:s multiply:is get_field:s multiply:sr
steps 138 subtract:sr return:r
steps 137 greater:ssT jump_unless:r
steps 135 get_cell: get_item:rs get_cell: get_item:rs
steps 135 get_cell: set_item:ssi count:
steps 135 get_field:r @move_enum:s @move_enum:s @move_enum:i call:s
steps 135 get_upvalue: get_upvalue: @move_enum:s call:s
steps 135 iterate:s result:
steps 135 modulo:siT equal_int:r @move_enum:s jump_unless:s
steps 135 multiply:ss get_item:ss
steps 133 add:ss floor_divide:si
steps 133 get_upvalue: get_upvalue: shift_right:ri
steps 133 set_item:sss @move_enum:s @move_enum:s
steps 132 length:s greater_int:rT jump_unless:r
steps 123 get_upvalue: get_item:rs add_int:s
steps 123 get_upvalue: length:r begin_count:sr
steps 122 @move_enum:i @move_enum:s @move_enum:s call:s
steps 120 add:ss add:ss subtract:ss add:rs
steps 120 add:ss subtract:ss add:rs
steps 120 set_local:i set_item:sss
steps 120 set_local:i set_item:sss get_upvalue: add_int:s
steps 119 concatenate:s get_method:s @move_enum:s call_byte:s
steps 118 equal_int:sT jump_unless:r return:i
steps 118 set_local:i begin_count:is
steps 116 set_item:sss jump:
steps 115 length:s add_int:r is_truthy:sT jump_unless:r
steps 115 result: set_local:s equal_string:sT jump_if:r
steps 115 result: set_local:s set_item:sss
steps 113 less:ssT jump_unless:r
steps 111 @move_enum:s tail_call:s
steps 110 @move_enum:s @move_enum:s @move_enum:s @move_enum:i call:s
steps 110 add_int:s set_local:s begin_count:ss
steps 110 get_upvalue: get_field:r get_field:r add:ss divide:ri
steps 110 greater_equal:ssT jump_unless:r return:i
steps 110 new_table:T fill:srT fill:sr set_item:ssr count:
steps 110 set_item:sss get_item:ss set_item:ssr
steps 110 set_local:s get_upvalue: @move_enum:s @move_enum:s @move_enum:s
steps 109 get_index:ss @move_enum:s @move_enum:i call:s
steps 109 native:sT return_open:r
steps 109 set_local:s is_truthy:sT jump_unless:r is_truthy:s
steps 108 capture_cell:r return:r
steps 105 get_field:s get_field:s equal:sr
steps 105 set_field:ss return:i
steps 104 boolean:r return:r
steps 104 equal_string:sT jump_unless:r less:ss
steps 104 get_upvalue: get_field:s get_index:rs
steps 104 set_index:sss jump:
steps 104 set_local:i set_local:s
steps 103 @move_enum:i begin_count:ri
steps 101 @move_enum:i concatenate:s set_item:ssr jump:
steps 101 get_upvalue: add_int:s @move_enum:s tail_call:s
steps 101 length:s add_int:r get_method:s get_upvalue:
steps 99 @move_enum:i @move_enum:s @move_enum:s @move_enum:i
steps 98 @move_enum:i @move_enum:i call:s
steps 98 result: set_local:s add:ss is_truthy:sT jump_if:r
steps 97 add:ss or:r
steps 97 divide:si subtract_int:r modulo:si divide:ri
steps 97 equal_string:sT jump_unless:r get_upvalue: get_field:s @move_enum:i call:s
steps 97 get_method:i length:s
steps 97 get_upvalue: get_field:r get_field:r divide:si
steps 97 get_upvalue: get_field:r get_field:r modulo:si
steps 97 subtract:sr @move_enum:s call:s
steps 95 @move_enum:s @move_enum:s @move_enum:s tail_call:s
steps 95 equal_string:sT jump_if:r equal_string:sT jump_if:r
steps 95 fill:srT fill:sr set_item:ssr return:i
steps 95 get_index:ss get_index:sr set_local:s
steps 95 get_upvalue: get_field:r @move_enum:i call_select:s
steps 95 get_upvalue: get_upvalue: @move_enum:s @move_enum:s tail_call:s
steps 95 get_upvalue: get_upvalue: @move_enum:s tail_call:s
steps 95 greater:ssT boolean:r return:r
steps 95 result: result: result: result: result:
steps 95 set_item:ssr return:i
steps 94 @move_enum:s native:sT return_open:r
steps 94 add:sr length:s add_int:r
steps 94 divide:si multiply:ss
steps 94 get_method:s @move_enum:s
steps 94 length:s @move_enum:s @move_enum:s call:s
steps 94 set_local:s set_local:s set_local:s multiply:ss
steps 93 get_upvalue: get_field:s get_index:sr new_table:
steps 93 set_local:s get_upvalue: get_field:r get_field:s
steps 92 length:s add:sr modulo:ri jump:
steps 92 set_index:ssr get_method:s @move_enum:i
steps 92 set_local:s get_method:s add_int:s call:s
steps 92 set_local:s multiply:si
steps 92 set_local:s set_local:s get_index:ss add_int:r
steps 92 set_local:s set_local:s set_local:s set_local:s
steps 91 @move_enum:s concatenate:s get_method:s @move_enum:i
steps 90 equal_string:sT boolean:r @move_enum:i call_assert:s
steps 90 get_index:ss @move_enum:s call:s
steps 90 greater_int:sT jump_unless:r
steps 90 length:s add_int:r equal_string:s
steps 90 length:s add_int:r set_item:sri get_upvalue:
steps 90 length:s add_int:r set_item:srs jump:
steps 90 result: set_local:s
steps 90 result: set_local:s get_upvalue: get_field:r
steps 89 get_item:siT is_truthy:rT jump_if:r
steps 89 is_truthy:rT jump_if:r new_table:
steps 88 equal_string:sT jump_unless:r subtract:ss return:r
steps 88 new_table:T fill:srT fill:srT fill:sr
steps 85 is_truthy:sT jump_unless:r get_upvalue: get_field:r
steps 84 @move_enum:i call_assert:s
steps 84 @move_enum:s jump_unless:s get_method:i
steps 84 length:s add:sr set_result:r return:s
steps 84 less:ssT jump_unless:r get_item:ss get_index:ss
steps 83 equal_string:sT jump_unless:r modulo:ss return:r
steps 82 fill:is call:s
steps 82 get_upvalue: get_field:r get_field:s new_table:T fill:srT fill:sr
steps 82 result: result:
steps 82 set_local:s equal_string:sT jump_unless:r add:ss
steps 81 get_item:sr set_local:s set_local:s get_upvalue:
steps 81 get_upvalue: get_field:r new_table: get_upvalue: call_setmetatable:s
steps 81 get_upvalue: get_item:rs get_upvalue: add_int:s
steps 81 get_upvalue: subtract_int:s get_item:sr
steps 81 modulo:ri add_int:r get_item:sr get_field:r
steps 81 modulo:si add_int:r modulo:si add_int:r
steps 81 multiply:ss add:rs modulo:ri
steps 81 set_local:i set_field:ss
steps 81 subtract_int:r begin_count:ir
steps 80 get_upvalue: get_field:r get_field:s
steps 80 subtract:ssT equal_int:rT jump_unless:r
steps 79 less:srT jump_unless:r
steps 79 set_local:s add_closer:s begin_pairs:
steps 78 boolean:r and:r
steps 78 get_field:s add:sr modulo:ri
steps 78 get_upvalue: @move_enum:i call:s
steps 78 is_truthy:sT jump_unless:r get_method:s
steps 78 less:srT boolean:r return:r
steps 78 multiply:si get_field:s add:sr
steps 78 negate:r get_field:s
steps 78 negate:s add:sr return:r
steps 78 set_local:s length:s begin_count:ir
steps 78 subtract:ss divide:rs
steps 77 equal:ssT jump_if:r less_equal:ss
steps 77 less_equal:srT boolean:r return:r
steps 77 subtract:ssT equal_int:rT jump_unless:r jump:
steps 76 add:ss modulo:ri step:
steps 76 multiply:si get_method:s @move_enum:s call_byte:s
steps 74 get_method:s @move_enum:s call:s
steps 73 add:ss shift_right:ri equal_int:sT jump_if:r
steps 73 get_item:ss get_item:ss
steps 73 result: set_local:s add:ss is_truthy:sT jump_if:r add_int:s
steps 73 set_local:s @move_enum:s @move_enum:s @move_enum:s native:s
steps 72 less_equal_int:sT jump_unless:r
steps 71 get_field:s get_field:s get_index:sr return:r
steps 71 length:s add_int:r equal_int:s
steps 70 get_index:ss multiply:sr add:sr
steps 67 add:sr @move_enum:i call:s
steps 67 get_field:s add_int:r set_field:sr
steps 67 get_field:s get_field:s subtract_int:r
steps 67 get_item:sr return:r
steps 67 set_item:srs get_method:s length:s
steps 67 set_local:s length:s add_int:r
steps 66 add_int:s set_local:s subtract:ss
steps 66 get_item:ss set_item:ssr set_item:sss
steps 66 get_item:ss subtract_int:s get_item:sr subtract:sr shift_right:ri
steps 66 get_item:ss subtract_int:s set_local:s set_local:s
steps 66 less:ssT jump_unless:r jump:
steps 66 set_item:ssr count:
steps 66 set_local:s set_local:s jump:
steps 66 subtract:ss add_int:r greater:srT jump_unless:r
steps 66 subtract_int:s get_item:sr get_item:ss subtract_int:s
steps 66 subtract_int:s set_item:srs set_item:sss @move_enum:s or:r
steps 65 get_method:s @move_enum:s @move_enum:i call:s
steps 64 @move_enum:s call_sub:s
steps 64 closure:T capture_cell:rT capture_cell:r
steps 64 get_index:ss concatenate:s add_int:s
steps 64 get_upvalue: get_method:s add_int:s add_int:s
steps 60 get_item:ss @move_enum:s @move_enum:s @move_enum:s call:s
steps 60 is_truthy:sT jump_unless:r set_item:sss set_index:sss
steps 58 @move_enum:s or:r @move_enum:i
steps 58 equal:ssT boolean:r and:r
steps 58 get_index:ss or:r @move_enum:i
steps 58 get_upvalue: get_method:s call:s
steps 58 greater:ssT jump_unless:r return:i
steps 55 @move_enum:s concatenate:s
steps 55 add:ss @move_enum:i
steps 55 add:ss call:s
steps 55 get_item:siT is_nil:rT jump_if:r
steps 55 new_table: equal_string:sT boolean:r set_local:s
steps 54 set_local:s @move_enum:i begin_count:ri
steps 53 get_upvalue: get_field:r new_table:T fill:sr fill:is call:s
steps 52 @move_enum:s @move_enum:s @move_enum:s native:s
steps 49 get_cell: get_item:rs equal_int:s @move_enum:s jump_unless:s
steps 49 less_int:sT jump_unless:r
steps 49 set_item:sss set_local:s set_item:sss
steps 49 subtract_int:s subtract_int:s @move_enum:s add_int:s set_local:s
steps 48 add:ss @move_enum:s @move_enum:s
steps 48 capture_upvalue:r tail_call:s
steps 48 enter_thread:si resume:s
steps 48 get_upvalue: open:
steps 48 new_cell:s new_cell:s get_upvalue:
steps 48 or:s get_method:s
steps 48 set_local:s set_local:s count:
steps 46 bit_and:siT equal_int:rT jump_unless:r
steps 46 set_local:s count:
steps 45 add_int:s @move_enum:s subtract_int:s
steps 45 equal_string:sT jump_unless:r add_int:s
steps 45 greater_equal:ssT jump_unless:r
steps 45 new_table: get_upvalue: get_field:r @move_enum:s
steps 45 set_local:s set_item:sss set_local:s set_item:sss jump:
steps 45 set_result:r return:i
steps 45 subtract:ss less:srT jump_unless:r subtract_int:s
steps 44 less_int:sT jump_unless:r set_index:ssi
steps 43 is_truthy:sT jump_unless:r set_item:sss set_item:sss
steps 43 is_truthy:sT jump_unless:r set_item:sss set_item:sss jump:
steps 42 closure:T capture_cell:r
steps 39 fill:is fill:is
steps 37 equal_string:sT jump_unless:r multiply:ss return:r
steps 37 is_truthy:sT jump_unless:r @move_enum:s or:r
steps 36 equal_string:sT jump_if:r get_upvalue: get_field:r @move_enum:i
steps 36 modulo:siT equal_int:r @move_enum:s jump_unless:s @move_enum:i or:r
steps 35 boolean:r call_assert:s
steps 35 get_field:r add:sr modulo:ri step:
steps 35 get_upvalue: get_field:r get_item:ss get_item:ss equal:sr
steps 35 multiply:si get_item:ss add:sr get_item:ss
steps 33 shift_right:si bit_xor:is or:r
steps 32 @move_enum:s jump_unless:s @move_enum:i or:r
steps 32 add:ss divide:ri call_floor:s
steps 32 fill:sr return:r
steps 32 length:s add_int:r set_item:sri jump:
steps 32 set_local:s closure:
steps 32 set_local:s get_upvalue: subtract_int:s
steps 31 get_cell: length:r begin_count:ir
steps 31 get_upvalue: get_field:r add:ss @move_enum:s @move_enum:s
steps 30 @move_enum:s @move_enum:s @move_enum:i call:s
steps 29 get_cell: closure:T capture_cell:r
steps 28 fill:sr jump:
steps 28 greater:ssT jump_unless:r get_method:s call:s
steps 28 new_cell:s get_cell:
steps 28 set_local:s get_method:s get_upvalue: get_index:rs
steps 26 closure: call:s
steps 26 new_cell:s subtract_int:s
steps 26 new_table:T fill:sr fill:is return:r
steps 26 set_local:s closure:T capture_cell:r
steps 25 multiply:si @move_enum:i begin_count:ri
steps 24 is_truthy:sT jump_if:r length:s add_int:r
steps 24 multiply:si modulo:ri add_int:r
steps 24 multiply:si modulo:ri set_local:s begin_steps:ssi
steps 24 set_local:s equal_string:s
steps 22 jump_if:r equal_string:sT jump_unless:r
steps 21 @move_enum:i @move_enum:s concatenate:s
steps 21 append:ss set_local:i set_local:s
steps 21 concatenate:s call_insert:s
steps 21 get_method:i @move_enum:i @move_enum:s call:s
steps 21 new_table:T fill:sr get_method:i
steps 21 set_local:s length:s @move_enum:i begin_steps:ssi
steps 21 subtract:ss less:srT jump_unless:r
steps 20 new_table:T fill:srT fill:sr return:r
steps 19 length:s add_int:r
steps 19 set_item:sss get_method:s @move_enum:i call:s
steps 18 get_upvalue: get_field:r get_item:ri
steps 18 multiply:is @move_enum:i call_ceil:s
steps 18 set_local:i length:s begin_count:ir
steps 18 set_local:s @move_enum:s @move_enum:s call_any:s
steps 17 get_cell: set_item:rss count:
steps 16 get_method:s get_method:s @move_enum:i
steps 16 is_truthy:sT jump_if:r get_method:s @move_enum:i
steps 16 new_table: fill:is @move_enum:i call:s
steps 15 get_method:i @move_enum:s @move_enum:s @move_enum:s
steps 15 multiply:si add_int:r
steps 15 multiply:ss modulo:ri modulo:ri add_int:r get_item:sr count:
steps 15 new_table: @move_enum:i begin_count:ri
steps 14 get_upvalue: get_field:r get_upvalue: get_field:r and:r
steps 13 equal_string:sT jump_unless:r get_method:s
steps 13 fill:srT fill:srT fill:sr
steps 13 greater:ssT jump_if:r
steps 13 is_truthy:sT jump_unless:r get_method:s get_field:s
steps 13 new_table:T fill:srT fill:sr tail_call:s
steps 12 capture_upvalue:rT capture_cell:r
steps 12 get_upvalue: subtract_int:r begin_count:ir
steps 12 set_field:sr get_cell: closure:T capture_cell:r
steps 11 @move_enum:s @move_enum:i
steps 11 @move_enum:s jump:
steps 11 equal_string:sT jump_unless:r get_method:s call:s
steps 11 new_table:T fill:srT fill:sr set_index:ssr
steps 11 set_local:s get_method:s get_field:s
steps 10 @move_enum:s @move_enum:s @move_enum:s @move_enum:i
steps 10 get_upvalue: get_field:r and:r
steps 10 less_int:sT jump_if:r
steps 10 new_table: fill:is fill:is fill:is
steps 10 result: result: result: protect:s mark:
steps 10 set_local:i get_upvalue: get_field:r get_field:r
steps 10 set_local:s new_cell:i closure:T capture_cell:r
steps 9 @move_enum:i or:r
steps 9 add:ss set_local:i @move_enum:i begin_count:ri
steps 9 append:ss call:s
steps 9 bit_not:s bit_and:ri return:r
steps 9 bit_xor:ss count:
steps 9 bit_xor:ss new_table: get_method:s
steps 9 capture_cell:r call:s
steps 9 get_cell: @move_enum:s @move_enum:i @move_enum:i call:s
steps 9 get_cell: get_cell: modulo:si add:is @move_enum:s call:s
steps 9 get_upvalue: get_upvalue: call:s
steps 9 set_local:s subtract_int:s begin_count:ir
steps 8 @move_enum:i @move_enum:s @move_enum:i call:s
steps 8 @move_enum:i call_ceil:s
steps 8 concatenate:s modulo:siT equal_int:rT boolean:r
steps 8 divide:ri new_table:T fill:srT fill:sr
steps 8 divide:si @move_enum:s @move_enum:i call:s
steps 8 get_cell: closure:
steps 8 is_truthy:sT jump_if:r
steps 8 result: result: result: protect:s
steps 8 set_field:sr get_cell: @move_enum:s call:s
steps 8 set_field:sr get_cell: closure:
steps 7 @move_enum:s call_setmetatable:s
steps 7 get_cell: new_table: set_item:ssr get_cell: begin_count:ir
steps 7 get_method:s get_method:s @move_enum:i call:s
steps 7 get_upvalue: get_field:r get_field:r get_cell:
steps 7 is_truthy:sT jump_unless:r take_closer:
steps 7 new_table: fill:isT fill:sr
steps 7 new_table: get_method:s @move_enum:i call:s
steps 7 new_table:T fill:sr @move_enum:s call:s
steps 7 recover:sT boolean:rT is_truthy:rT jump_unless:r take_closer:
steps 7 set_cell:s get_cell: get_cell: get_field:r
steps 7 set_local:s get_cell:
steps 6 add:sr less:riT jump_unless:r
steps 6 add:ss get_cell:
steps 6 closure:T capture_upvalue:r
steps 6 new_cell:i closure:T capture_cell:r set_cell:r
steps 6 new_cell:i closure:T capture_upvalue:r set_cell:r
steps 6 new_table: new_table: new_table:
steps 6 set_cell:r new_cell:i
steps 6 set_field:sr closure: set_field:sr closure:
steps 6 set_local:s get_upvalue: get_field:r get_field:r
steps 5 @move_enum:s jump_if:s
steps 5 get_cell: new_table:
steps 5 get_field:r add:rs set_field:sr
steps 5 get_item:ri add:sr modulo:ri count:
steps 5 get_upvalue: get_field:r new_table: @move_enum:s call_setmetatable:s
steps 5 multiply:si length:s add:sr get_field:s
steps 5 new_cell:s get_cell: get_cell:
steps 5 new_table: @move_enum:s call:s
steps 5 new_table:T fill:sr fill:is
steps 5 set_field:sr get_cell: closure:T capture_upvalue:rT capture_cell:r
steps 5 set_field:sr get_cell: return:r
steps 5 set_local:s modulo:si add_int:r get_item:sr
steps 5 set_result:s return:i
steps 4 @move_enum:s @move_enum:s @move_enum:s @move_enum:i native:s
steps 4 add_barriers: return:i
steps 4 add_barriers: set_local:i set_local:i set_local:i set_local:i
steps 4 equal_int:sT jump_unless:r jump:
steps 4 fill:is new_cell:r
steps 4 get_cell: get_cell:
steps 4 new_cell:s closure:T capture_upvalue:rT capture_cell:r
steps 4 new_cell:s get_cell: closure:T capture_cell:r
steps 4 new_cell:s new_cell:s closure:T capture_cell:r
steps 4 new_table: new_cell:r
steps 4 new_table: new_table:
steps 4 new_table:T fill:srT fill:sr @move_enum:i
steps 4 result: set_local:s is_truthy:sT jump_if:r return:i
steps 4 set_local:s closure:T capture_cell:r set_field:sr closure:
steps 4 subtract:ss shift_right:ri
steps 3 @move_enum:i begin_steps:ssi
steps 3 add:is @move_enum:s @move_enum:i call:s
steps 3 add:is @move_enum:s @move_enum:s call:s
