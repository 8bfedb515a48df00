opforge profile 1
machine Machine
op 49485501 6562 get_local
op 10139566 2757 set_local
op 7318236 2573 get_upvalue
op 5966747 2470 get_field
op 4568401 395 get_item
op 4533442 117 add
op 4057390 1177 int
op 3955801 1796 call
op 3770826 686 jump_unless
op 3654441 92 multiply
op 3402180 465 return
op 2546455 288 jump_if
op 2428960 159 add_int
op 2252781 357 jump
op 2139786 172 set_item
op 2134143 105 count
op 2045167 558 is_truthy
op 1862467 63 modulo
op 1447108 74 equal_int
op 1402987 54 subtract
op 1307245 88 subtract_int
op 980143 496 result
op 979262 906 nil
op 925833 16 step
op 917989 108 get_index
op 907637 212 set_field
op 883265 156 get_method
op 874308 13 greater
op 834234 26 float
op 728600 217 boolean
op 701851 4 bit_and
op 701121 42 set_upvalue
op 641239 48 less
op 606535 1584 fill
op 557098 593 pop
op 544270 1397 string
op 540745 209 or
op 519928 175 equal_string
op 473664 9 bit_xor
op 463721 227 equal
op 443866 209 true
op 436895 80 iterate
op 424555 254 return_open
op 412425 39 next_item
op 396108 6 less_int
op 393725 153 tail_call
op 376977 188 length
op 369330 66 false
op 346050 6 open
op 345780 725 new_table
op 341703 130 and
op 330033 81 set_result
op 312586 14 divide
op 302288 104 call_any
op 288068 26 call_select
op 287753 81 call_type
op 269460 13 less_equal
op 226326 8 call_floor
op 222627 84 set_index
op 221971 80 add_closer
op 204259 43 tail_call_any
op 197557 105 begin_count
op 195531 502 get_cell
op 182275 23 next_pair
op 180707 22 call_byte
op 173100 2 can_resume
op 173100 2 enter_thread
op 173100 2 leave_thread
op 173100 2 resume
op 172950 4 begin_yield
op 172950 4 yield
op 168834 24 shift_right
op 161515 25 unprotect
op 161515 21 mark
op 161515 21 protect
op 156572 12 native2
op 149577 21 succeed
op 131052 7 native3
op 123520 931 capture_cell
op 114718 510 closure
op 97599 489 new_cell
op 95990 4 less_equal_int
op 93971 33 tail_call_setmetatable
op 91134 39 begin_items
op 91134 39 call_ipairs
op 84001 1 call_abs
op 79063 9 call_sub
op 73336 17 native1
op 69020 5 prepend
op 62690 86 concatenate
op 52640 1 call_sqrt
op 51406 65 append
op 35289 473 capture_upvalue
op 35000 2 shift_left
op 29411 41 is_nil
op 29035 2 is_function
op 27022 5 call_max
op 25653 27 native
op 25372 6 greater_int
op 24479 93 call_getmetatable
op 23997 16 begin_steps
op 23996 1 greater_equal
op 17883 1 return_test
op 17500 1 floor_divide
op 16463 33 call_assert
op 13941 24 call_pairs
op 13941 23 begin_pairs
op 13005 42 call_insert
op 12050 3 negate
op 11938 21 recover
op 11866 9 call_char
op 10616 99 call_setmetatable
op 4220 8 tail_call_insert
op 3178 268 set_cell
op 2310 1 tail_call_char
op 737 8 call_remove
op 303 77 dup
op 70 1 bit_not
op 58 8 add_barriers
op 17 17 call_ceil
op 2 1 call_min
op 2 1 tail_call_assert
op 0 103 take_closer
op 0 2 fail_thread
pair 19505764 1979 get_local get_local
pair 3981692 793 set_local get_local
pair 3935937 348 get_local get_field
pair 3090950 430 set_local set_local
pair 2956818 439 get_upvalue get_local
pair 2884123 897 get_field get_local
pair 2865610 129 get_local get_item
pair 2187030 201 jump_unless get_local
pair 2162256 827 get_local call
pair 1959414 42 get_local multiply
pair 1842339 34 get_local add
pair 1762356 32 count get_local
pair 1745355 164 jump_if get_local
pair 1710501 114 call get_local
pair 1668434 176 set_local jump
pair 1598386 66 call get_upvalue
pair 1574949 1679 get_upvalue get_field
pair 1500419 72 get_item get_local
pair 1485359 192 jump get_local
pair 1459375 100 get_local add_int
pair 1434021 26 multiply get_local
pair 1425076 309 get_local int
pair 1348627 27 add get_local
pair 1315566 42 int modulo
pair 1305563 39 get_local equal_int
pair 1278419 47 get_local subtract_int
pair 1235898 37 add set_local
pair 1092239 413 is_truthy jump_unless
pair 1060458 55 add_int set_local
pair 940527 19 set_item count
pair 935553 94 is_truthy jump_if
pair 917578 0 step get_local
pair 915887 7 equal_int jump_if
pair 914288 6 get_item add
pair 885481 101 get_local set_item
pair 815550 25 int multiply
pair 801720 190 get_local is_truthy
pair 716267 164 get_local get_upvalue
pair 714122 60 get_local set_field
pair 708762 324 result set_local
pair 699874 31 get_local subtract
pair 680393 97 get_local get_method
pair 671872 20 add int
pair 655525 2 set_item step
pair 635226 254 jump_unless get_upvalue
pair 634963 5 greater jump_unless
pair 633227 13 multiply add
pair 590853 22 set_local count
pair 566359 12 subtract get_local
pair 559733 1 bit_and get_local
pair 559733 1 subtract_int bit_and
pair 553700 21 get_upvalue int
pair 537166 1 get_item greater
pair 537166 1 subtract get_item
pair 525302 3 float get_local
pair 512847 4 add float
pair 510717 10 modulo set_local
pair 504932 9 get_local modulo
pair 499648 126 get_local return
pair 499230 153 get_upvalue get_upvalue
pair 476054 5 get_item is_truthy
pair 473792 30 less jump_unless
pair 471613 15 set_upvalue get_upvalue
pair 469626 18 get_field multiply
pair 465823 36 equal_int jump_unless
pair 461320 0 return set_local
pair 428462 380 get_field get_field
pair 424742 5 get_field get_index
pair 414097 11 set_field set_local
pair 403718 5 multiply subtract
pair 401031 85 get_item set_local
pair 396108 6 get_local less_int
pair 383237 18 get_method get_local
pair 383042 414 set_local get_upvalue
pair 381252 5 get_local true
pair 381252 1 true set_item
pair 376381 63 get_local get_index
pair 376222 0 return add
pair 371674 0 return is_truthy
pair 366646 11 set_field get_local
pair 364290 9 modulo set_upvalue
pair 359398 99 nil return
pair 354652 32 return get_local
pair 342278 0 return pop
pair 341479 8 get_index get_local
pair 340536 107 equal_string jump_unless
pair 335733 79 int call
pair 329812 203 int get_item
pair 327280 16 modulo add_int
pair 327045 62 jump_if get_upvalue
pair 321291 0 jump next_item
pair 320430 7 add_int return
pair 315740 19 boolean return
pair 313054 6 subtract_int get_item
pair 311452 4 add_int get_item
pair 306642 0 jump_if count
pair 304638 527 new_table fill
pair 303592 101 get_local tail_call
pair 301897 1057 fill fill
pair 300245 4 get_local float
pair 298356 1 add multiply
pair 298356 1 multiply set_item
pair 297850 65 get_local equal_string
pair 285930 8 iterate get_local
pair 285920 4 get_field subtract
pair 285188 24 get_method call
pair 284620 12 multiply int
pair 283439 152 get_local length
pair 281375 4 add return
pair 281255 72 get_local call_type
pair 280000 2 bit_xor int
pair 271347 170 result result
pair 270000 15 get_local call_select
pair 263783 30 count get_upvalue
pair 263489 5 subtract_int call
pair 262893 0 jump_unless step
pair 259311 4 multiply return
pair 254066 2 less_equal jump_unless
pair 244180 2 less_int jump_unless
pair 243881 7 get_upvalue add_int
pair 243003 5 add_int set_upvalue
pair 240892 40 get_local set_result
pair 237847 205 string get_local
pair 236460 259 get_field get_upvalue
pair 235300 0 return iterate
pair 233262 2 float less
pair 231185 7 next_item get_local
pair 226238 6 divide call_floor
pair 225000 0 or add
pair 224084 28 nil nil
pair 221971 80 get_local add_closer
pair 214038 19 boolean is_truthy
pair 210499 2 get_upvalue less
pair 210028 1 false set_item
pair 210028 1 get_local false
pair 210010 5 get_local divide
pair 209307 53 call_type equal_string
pair 194080 123 int get_local
pair 193240 3 multiply set_local
pair 189000 6 call_select or
pair 187400 190 pop get_local
pair 183724 12 jump_unless jump
pair 183443 180 pop get_upvalue
pair 179177 109 get_field call
pair 177374 65 equal boolean
pair 176555 0 tail_call get_upvalue
pair 176513 101 equal jump_if
pair 176200 5 get_field add
pair 176061 8 get_upvalue return
pair 175978 0 tail_call get_local
pair 175836 50 get_upvalue call
pair 175631 0 next_item get_upvalue
pair 175264 0 return tail_call_any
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
pair 170700 0 resume jump
pair 168790 19 int shift_right
pair 168334 0 jump next_pair
pair 167823 60 get_method string
pair 167260 154 nil set_local
pair 167124 0 call_any get_upvalue
pair 165498 179 get_local set_local
pair 164274 0 call nil
pair 163253 52 and get_upvalue
pair 161462 5 get_local unprotect
pair 161462 3 get_local call_any
pair 161462 3 mark set_local
pair 161462 3 protect mark
pair 160688 61 int set_local
pair 159720 3 get_local call_byte
pair 158524 3 shift_right bit_xor
pair 156000 1 get_upvalue add
pair 155722 4 get_item set_item
pair 155297 0 call native2
pair 154380 66 set_result return
pair 154374 11 set_item set_local
pair 150426 56 begin_count get_local
pair 149524 3 unprotect succeed
pair 149523 0 succeed result
pair 146860 2 subtract return
pair 143307 0 tail_call_any get_local
pair 143257 342 get_field string
pair 142415 1 get_field equal
pair 142118 3 int bit_and
pair 141882 37 return get_upvalue
pair 140936 0 return result
pair 140647 89 fill get_upvalue
pair 140452 16 jump_unless int
pair 140070 2 bit_xor set_local
pair 140065 30 get_local and
pair 140000 1 bit_and get_item
pair 140000 1 call_byte bit_xor
pair 140000 1 get_item bit_xor
pair 139731 104 set_local result
pair 139616 1 get_local greater
pair 139616 1 greater jump_if
pair 139219 22 get_index set_local
pair 138765 58 boolean and
pair 137658 23 next_pair get_local
pair 137064 15 int get_upvalue
pair 136438 51 equal_string jump_if
pair 136098 21 call int
pair 135575 0 return return
pair 132461 1 get_index call
pair 132461 1 nil protect
pair 131009 23 get_local less
pair 130347 1 less_int jump_if
pair 130296 1 get_local less_equal
pair 130000 1 iterate get_upvalue
pair 130000 1 modulo equal
pair 130000 1 modulo get_upvalue
pair 128000 1 add_int set_field
pair 128000 1 get_field add_int
pair 128000 1 modulo get_local
pair 128000 0 return get_method
pair 126700 6 set_item get_upvalue
pair 126578 14 set_item jump
pair 126465 68 get_field set_local
pair 124770 5 int return
pair 123770 1 get_item less_equal
pair 120056 0 call native3
pair 119579 23 get_index is_truthy
pair 118582 15 jump_unless nil
pair 116896 18 add_closer get_local
pair 116880 48 or int
pair 116700 0 jump pop
pair 116358 7 set_upvalue get_local
pair 116170 42 get_local set_index
pair 115736 0 jump_unless return
pair 113625 37 set_item get_local
pair 110825 2 modulo return
pair 110555 7 get_upvalue nil
pair 108996 0 return call_any
pair 108362 75 get_cell get_local
pair 105280 2 subtract set_local
pair 103953 97 set_local int
pair 103834 61 equal jump_unless
pair 99750 4 modulo equal_int
pair 97950 3 get_local open
pair 97599 489 new_cell set_local
pair 95148 16 length add_int
pair 94617 256 closure capture_cell
pair 93971 33 tail_call_setmetatable return_open
pair 93843 14 get_upvalue tail_call_setmetatable
pair 93497 1 jump_if int
pair 93428 4 get_item call
pair 92775 1 get_local less_equal_int
pair 92775 1 less_equal_int jump_unless
pair 92700 1 set_index set_local
pair 90378 91 get_local new_cell
pair 89527 7 add_closer begin_items
pair 89527 7 begin_items next_item
pair 89527 7 call_ipairs result
pair 88892 0 return get_index
pair 87783 12 count nil
pair 87075 1 get_field greater
pair 87075 1 greater boolean
pair 85106 5 get_local or
pair 84001 1 call_abs get_local
pair 84001 1 call_floor get_upvalue
pair 84001 1 call_floor new_table
pair 84001 1 get_local call_abs
pair 83624 21 get_upvalue length
pair 83106 0 native3 set_local
pair 81598 17 less boolean
pair 81000 3 set_upvalue count
pair 80457 63 pop nil
pair 79957 59 and get_local
pair 79849 1 less jump_if
pair 79667 6 set_index get_local
pair 79534 30 add_int get_local
pair 79292 1 get_upvalue greater
pair 77808 3 false false
pair 77804 4 length call
pair 77241 14 subtract_int set_local
pair 76992 356 set_local closure
pair 76550 8 get_local begin_count
pair 75000 1 get_field open
pair 72304 0 jump count
pair 71833 3 get_index return
pair 71487 67 string get_upvalue
pair 70713 1 add get_upvalue
pair 69972 237 string call
pair 69020 4 prepend return_open
pair 68400 2 add_int set_index
pair 67680 2 set_field count
pair 65951 2 int add_int
pair 65820 7 length add
pair 65211 23 equal_int boolean
pair 62496 2 add get_item
pair 62351 6 get_local new_table
pair 61985 0 or return
pair 61692 3 get_index or
pair 60000 1 add_int set_item
pair 60000 1 get_item or
pair 58191 0 return_open pop
pair 56740 17 call_type equal
pair 56072 6 get_local get_cell
pair 55340 1 get_field less
pair 55333 1 get_upvalue call_ipairs
pair 55333 0 call_any int
pair 54431 0 call native1
pair 54049 0 or add_int
pair 54000 6 call_select begin_count
pair 54000 1 get_item multiply
pair 54000 0 jump return_open
pair 54000 0 tail_call_any result
pair 53668 59 pop jump
pair 52788 104 nil get_local
pair 52736 0 return_open set_local
pair 52729 24 length begin_count
pair 52648 2 float add
pair 52640 1 call_sqrt multiply
pair 52640 1 divide set_local
pair 52640 1 get_local call_sqrt
pair 52640 1 multiply divide
pair 52500 3 bit_xor set_upvalue
pair 51718 0 and and
pair 49024 1 false new_table
pair 49024 1 fill return
pair 49024 1 jump_unless false
pair 48936 7 int divide
pair 48887 0 return new_table
pair 48883 1 append return
pair 48883 0 return append
pair 48759 8 add_int call
pair 48000 3 multiply tail_call
pair 45000 11 int add
pair 43677 108 get_local equal
pair 42954 17 equal_string boolean
pair 42213 7 begin_count get_upvalue
pair 42020 1 call_sub prepend
pair 42020 1 get_local call_sub
pair 42020 0 return_open result
pair 41840 4 add_int get_upvalue
pair 41700 1 get_upvalue modulo
pair 41013 27 boolean or
pair 40153 45 jump_unless string
pair 38961 66 get_cell call
pair 37140 0 return add_int
pair 36078 2 subtract_int equal
pair 36000 1 call_floor get_local
pair 36000 1 modulo set_result
pair 35472 0 next_pair string
pair 35001 2 fill set_local
pair 35000 2 int shift_left
pair 35000 2 shift_left bit_xor
pair 34602 0 return set_index
pair 32196 0 and return
pair 30304 172 fill call
pair 30000 3 fill set_item
pair 29589 8 set_upvalue nil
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
pair 28716 203 set_local nil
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
pair 26400 1 multiply get_upvalue
pair 26216 37 get_local is_nil
pair 26065 24 is_nil jump_if
pair 26000 1 add set_upvalue
pair 26000 1 capture_cell closure
pair 26000 1 capture_cell set_result
pair 26000 0 return get_cell
pair 25698 5 get_local call_ipairs
pair 25372 5 greater_int jump_unless
pair 25301 13 get_upvalue is_truthy
pair 25200 0 native2 iterate
pair 25104 4 get_method int
pair 25019 3 call_any get_local
pair 24722 9 get_local native
pair 24121 18 set_index jump
pair 24001 0 return_open or
pair 23996 1 get_local greater_equal
pair 23996 1 greater_equal jump_unless
pair 23982 1 set_index nil
steps 3059 @move_enum:s @move_enum:s @move_enum:s call:s
steps 2796 is_truthy:sT jump_unless:r
steps 1661 set_local:s jump:
steps 1457 get_upvalue: get_field:r @move_enum:s call_type:s
steps 1441 equal_string:sT jump_unless:r
steps 1410 result: result: result: set_local:s set_local:s set_local:s
steps 1224 add:ss count:
steps 1144 @move_enum:s @move_enum:s call:s
steps 1124 @move_enum:s call:s
steps 1099 get_upvalue: get_field:r @move_enum:s call:s
steps 1089 get_method:s call:s
steps 1063 get_upvalue: multiply:ri modulo:ri set_upvalue:r get_upvalue:
steps 1063 modulo:rs add_int:r return:r
steps 1010 or:s @move_enum:i
steps 961 get_upvalue: @move_enum:s call:s
steps 954 get_upvalue: get_field:r @move_enum:s @move_enum:s @move_enum:s
steps 913 @move_enum:s @move_enum:i call:s
steps 777 equal_int:sT jump_unless:r
steps 767 add_closer:s begin_items:
steps 749 equal_int:sT jump_if:r subtract_int:s bit_and:sr add_int:s
steps 733 subtract:ss get_item:sr add:rs get_item:ss greater:srT jump_unless:r
steps 710 is_truthy:sT jump_if:r
steps 701 @move_enum:s @move_enum:s call_select:s
steps 696 get_method:s @move_enum:i call:s
steps 680 and:s equal_int:sT boolean:r
steps 652 get_upvalue: get_field:r get_field:r
steps 649 get_upvalue: get_upvalue: @move_enum:s call:s
steps 646 @move_enum:i @move_enum:s call:s
steps 640 get_item:ssT is_truthy:rT jump_if:r
steps 618 set_item:ssi step:
steps 612 get_upvalue: get_field:r
steps 583 get_upvalue: @move_enum:s @move_enum:s call:s
steps 574 get_upvalue: subtract_int:s @move_enum:s call:s
steps 557 get_upvalue: call:s
steps 553 equal_string:sT jump_if:r
steps 547 add_int:s get_item:sr add:sr multiply:is set_item:ssr count:
steps 547 get_item:ss get_item:ss add:sr subtract_int:s get_item:sr add:sr
steps 545 set_local:s set_local:s
steps 543 set_item:ssi count:
steps 543 set_local:s set_local:s jump:
steps 523 get_field:s get_field:s multiply:sr get_field:s get_field:s multiply:sr
steps 520 set_local:s get_upvalue:
steps 514 get_upvalue: open: @move_enum:s begin_yield:sr yield:s
steps 511 unprotect:s succeed:s
steps 500 get_method:s @move_enum:i @move_enum:s call:s
steps 495 add:rs @move_enum:s or:r @move_enum:i
steps 495 add:ss modulo:ri set_upvalue:r count:
steps 495 result: set_local:s get_upvalue: multiply:ri
steps 490 prepend:ssT return_open:r
steps 489 and:s @move_enum:s
steps 488 @move_enum:i call:s
steps 487 get_upvalue: get_upvalue:
steps 486 add:ss return:r
steps 485 @move_enum:s @move_enum:s @move_enum:s @move_enum:s
steps 483 less_int:sT jump_unless:r multiply:ss multiply:ss add:sr less:ri
steps 480 get_upvalue: get_field:r get_field:r divide:ss call_floor:s
steps 477 jump_unless:r multiply:ss multiply:ss subtract:sr add:rs
steps 477 multiply:is multiply:rs add:rs add_int:s
steps 475 set_local:i get_upvalue: get_field:r @move_enum:i @move_enum:i @move_enum:s
steps 464 @move_enum:s @move_enum:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 462 get_upvalue: can_resume:rT boolean:rT is_truthy:rT jump_if:r
steps 462 leave_thread: return_open:s
steps 461 get_upvalue: get_field:s get_index:sr @move_enum:s @move_enum:s tail_call:s
steps 455 equal_string:sT boolean:r and:r
steps 454 @move_enum:s tail_call:s
steps 454 get_upvalue: get_field:r get_field:r get_upvalue:
steps 423 equal_int:sT jump_if:r @move_enum:s modulo:ss set_local:s jump:
steps 420 get_upvalue: get_upvalue: @move_enum:s @move_enum:s @move_enum:s @move_enum:s
steps 414 get_upvalue: set_result:s open: enter_thread:ss resume:s
steps 405 get_upvalue: get_field:s @move_enum:s call:s
steps 405 is_truthy:sT jump_unless:r get_upvalue: @move_enum:s call:s
steps 404 get_upvalue: get_field:r @move_enum:s call_ipairs:s
steps 403 @move_enum:s @move_enum:s @move_enum:s @move_enum:s call_select:s
steps 403 get_upvalue: equal:srT boolean:r
steps 395 get_upvalue: add:sr return:r
steps 395 get_upvalue: get_item:rs
steps 393 get_upvalue: get_field:r @move_enum:i @move_enum:s call_type:s
steps 383 @move_enum:i @move_enum:i call:s
steps 380 @move_enum:s @move_enum:s @move_enum:s call_select:s
steps 375 bit_xor:ss bit_and:ri get_item:sr shift_right:si bit_xor:sr count:
steps 375 get_item:ss bit_xor:sr multiply:ri count:
steps 375 get_upvalue: get_method:s @move_enum:s @move_enum:s call_byte:s
steps 374 get_item:ss set_item:ssr count:
steps 371 get_upvalue: set_local:i set_local:i set_local:i set_local:s add_closer:s
steps 369 get_field:s get_field:s multiply:rs add:sr
steps 364 get_upvalue: get_field:r get_field:s get_field:s get_index:sr call:s
steps 364 protect:i mark: set_local:s @move_enum:s @move_enum:s call_any:s
steps 364 result: set_local:s is_truthy:sT jump_if:r
steps 363 get_upvalue: get_field:r @move_enum:s call_getmetatable:s
steps 362 get_upvalue: get_upvalue: less:srT jump_unless:r
steps 361 get_upvalue: add_int:r set_upvalue:r get_upvalue: return:r
steps 361 get_upvalue: get_field:r get_upvalue: get_field:r
steps 361 iterate:s get_upvalue: @move_enum:s call:s
steps 361 modulo:si get_upvalue: modulo:ri equal:srT boolean:r return:r
steps 361 multiply:si return:r
steps 361 set_local:s @move_enum:s and:r get_upvalue: @move_enum:s call:s
steps 358 add:ss modulo:ri jump:
steps 358 get_field:s add:rs modulo:ri get_field:s add:rs modulo:ri
steps 358 get_field:s add:sr get_field:s subtract:sr return:r
steps 358 get_field:s add_int:r set_field:sr return:s
steps 358 get_method:s @move_enum:s @move_enum:s @move_enum:i call:s
steps 358 set_field:sr set_local:s set_field:ss
steps 357 @move_enum:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 356 new_table:T fill:srT fill:sr
steps 355 add:ss jump:
steps 355 add_closer:s begin_pairs:
steps 353 set_field:sr set_local:s set_field:ss set_local:s set_field:ss count:
steps 352 greater:ssT jump_if:r less_equal:ssT jump_unless:r get_item:ss get_item:ss
steps 352 less_equal:srT jump_unless:r
steps 352 less_int:sT jump_if:r equal_int:sT jump_unless:r
steps 340 length:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 335 get_upvalue: get_field:r get_upvalue: get_field:r get_field:r
steps 323 is_truthy:sT jump_unless:r is_truthy:s @move_enum:s jump_unless:s
steps 323 iterate:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 323 multiply:si add:rs modulo:ri return:r
steps 319 set_local:s is_truthy:sT jump_unless:r
steps 316 capture_upvalue:rT capture_upvalue:r
steps 307 get_upvalue: get_upvalue: get_field:r
steps 305 get_index:ss get_item:ss set_index:ssr set_local:s set_item:sss
steps 305 get_item:ss get_item:ss set_item:ssr set_local:s set_item:sss count:
steps 305 less_equal_int:sT jump_unless:r
steps 296 get_field:s get_field:s equal:srT jump_if:r get_field:s get_field:s
steps 296 greater:srT boolean:r return:r
steps 290 divide:ss call_floor:s
steps 290 get_upvalue: get_field:r get_field:r @move_enum:s call_abs:s
steps 290 new_table:T fill:srT fill:sr get_upvalue: tail_call_setmetatable:s
steps 287 is_truthy:sT boolean:r
steps 285 get_upvalue: @move_enum:s @move_enum:i tail_call:s
steps 285 get_upvalue: get_field:r @move_enum:i @move_enum:s
steps 284 is_truthy:sT jump_unless:r get_upvalue: add_int:r set_upvalue:r
steps 284 new_table: fill:is
steps 283 equal:ssT jump_unless:r
steps 282 @move_enum:s or:r
steps 282 get_upvalue: less:srT jump_if:r get_upvalue: greater:srT jump_unless:r
steps 280 result: set_local:s
steps 276 set_field:sr set_local:s set_field:ss set_local:s set_field:ss
steps 275 set_result:s return:s
steps 274 get_cell: get_method:r @move_enum:i call:s
steps 274 get_upvalue: get_field:s call:s
steps 274 get_upvalue: get_field:s open: begin_yield:ss yield:s
steps 274 is_truthy:sT jump_unless:r get_upvalue:
steps 274 is_truthy:sT jump_unless:r get_upvalue: get_field:s call:s
steps 274 iterate:s add:ss jump:
steps 272 new_table:T fill:srT fill:srT fill:srT fill:srT fill:sr
steps 271 get_field:s get_field:s multiply:sr return:r
steps 269 get_item:ss add_int:s set_local:s set_item:sss jump:
steps 269 get_upvalue: subtract:ss @move_enum:s call:s
steps 265 get_cell: call:s
steps 260 get_item:ss add_int:s set_local:s set_item:sss
steps 259 @move_enum:s @move_enum:s @move_enum:s @move_enum:i call:s
steps 259 get_field:s get_index:sr return:r
steps 255 get_index:ssT is_truthy:rT jump_unless:r
steps 251 result: result: result:
steps 248 set_item:sss count:
steps 245 add_int:s set_item:ssr count:
steps 245 get_index:ss get_index:sr @move_enum:s @move_enum:s or:s @move_enum:i
steps 245 get_item:ss @move_enum:s @move_enum:s or:s @move_enum:i
steps 245 get_method:s @move_enum:i @move_enum:i call:s
steps 243 get_upvalue: get_field:r @move_enum:s
steps 240 set_local:i set_item:sss set_local:i set_item:sss set_local:i set_item:sss
steps 238 get_upvalue: get_field:r get_field:r @move_enum:s call_type:s
steps 237 get_upvalue: add_int:s @move_enum:s call:s
steps 236 add_int:s get_item:sr
steps 236 get_field:s get_field:s less:srT boolean:r return:r
steps 236 set_local:i get_upvalue: get_field:r get_upvalue: call_ipairs:s
steps 235 capture_cell:rT capture_cell:r
steps 235 get_field:s multiply:is get_field:s multiply:sr return:r
steps 234 get_upvalue: length:r begin_count:ir
steps 234 or:s @move_enum:s
steps 233 is_truthy:rT jump_unless:r
steps 233 iterate:s multiply:si get_item:si get_item:si
steps 233 multiply:sr add:sr modulo:ri jump:
steps 233 result: result: get_upvalue: add_int:r set_upvalue:r
steps 231 @move_enum:s @move_enum:s
steps 231 @move_enum:s call_select:s
steps 230 get_field:s get_field:s subtract:sr get_field:s get_field:s subtract:sr
steps 230 get_field:s get_field:s subtract:sr set_local:s set_local:s
steps 230 get_field:s multiply:ss add:sr
steps 230 get_field:s multiply:ss add:sr get_field:s multiply:ss add:sr
steps 230 get_field:s multiply:ss subtract:sr
steps 230 get_field:s multiply:ss subtract:sr get_field:s multiply:ss subtract:sr
steps 230 get_upvalue: @move_enum:s @move_enum:s @move_enum:s call_sqrt:s
steps 230 get_upvalue: return:r
steps 230 multiply:ss divide:sr get_field:s multiply:sr get_field:s multiply:sr
steps 230 multiply:ss multiply:ss add:sr multiply:ss add:sr add:ri
steps 224 set_cell:r new_cell:i closure:T capture_cell:r
steps 222 append:ss return:r
steps 222 equal_int:sT jump_unless:r new_table: fill:is fill:is return:r
steps 222 get_upvalue: subtract_int:s call:s
steps 222 new_table:T fill:sr
steps 222 new_table:T fill:sr get_upvalue: subtract_int:s call:s
steps 221 get_field:s return:r
steps 218 get_field:sT is_truthy:rT jump_unless:r
steps 217 add:ss get_upvalue: get_item:si call:s
steps 217 capture_upvalue:rT capture_cell:rT capture_cell:r
steps 217 get_item:siT is_truthy:rT jump_if:r return:i
steps 217 get_upvalue: get_item:si @move_enum:i call:s
steps 216 new_cell:s closure:T capture_cell:r
steps 215 @move_enum:s @move_enum:s @move_enum:s
steps 215 new_cell:s new_cell:s
steps 213 closure:T capture_cell:rT capture_cell:r
steps 212 set_local:s set_local:i
steps 211 equal:ssT boolean:r
steps 206 get_field:s get_upvalue: get_field:s @move_enum:s call:s
steps 205 iterate:s get_upvalue: modulo:srT equal_int:rT jump_if:r
steps 205 set_local:s get_method:s @move_enum:s @move_enum:s @move_enum:s call_sub:s
steps 204 get_upvalue: get_field:r new_table:
steps 203 @move_enum:s @move_enum:s @move_enum:s native:sT return_open:r
steps 201 @move_enum:s @move_enum:s tail_call:s
steps 200 new_table:T fill:sr call_setmetatable:s
steps 197 get_upvalue: get_field:r get_field:r @move_enum:s call:s
steps 197 is_truthy:sT jump_unless:r get_upvalue: get_field:r get_field:r
steps 194 concatenate:s return:r
steps 193 add_int:s return:r
steps 193 capture_cell:rT capture_upvalue:r
steps 192 equal_int:rT jump_unless:r
steps 191 add_int:s get_item:sr jump:
steps 191 is_truthy:sT jump_unless:r get_upvalue: get_field:r
steps 191 is_truthy:sT jump_unless:r subtract_int:s equal:srT jump_unless:r
steps 190 get_upvalue: get_upvalue: length:r add_int:r
steps 190 modulo:ss set_result:r return:s
steps 189 get_upvalue: @move_enum:s
steps 189 is_truthy:sT jump_unless:r less:ssT jump_unless:r
steps 189 subtract_int:s get_item:sr jump:
steps 188 is_truthy:sT jump_unless:r get_field:s add:sr get_field:s
steps 188 new_table:T fill:srT fill:sr count:
steps 186 get_upvalue: get_field:s @move_enum:s tail_call:s
steps 186 set_item:sss get_upvalue: @move_enum:s @move_enum:s call:s
steps 182 @move_enum:i begin_count:ri
steps 181 @move_enum:i @move_enum:s
steps 181 @move_enum:i @move_enum:s @move_enum:s call:s
steps 181 new_cell:i closure:
steps 178 set_local:s get_upvalue: get_field:r @move_enum:s call:s
steps 174 fill:is fill:is
steps 171 is_function:sT boolean:rT is_truthy:rT jump_if:r
steps 171 modulo:siT equal_int:r @move_enum:s jump_unless:s
steps 171 protect:s mark: set_local:s @move_enum:s @move_enum:s call_any:s
steps 171 set_field:ss get_field:s get_field:s @move_enum:s @move_enum:i call:s
steps 171 set_field:ss get_upvalue: get_field:r get_cell:
steps 171 set_local:s set_field:ss set_local:s set_field:ss modulo:siT equal_int:r
steps 168 subtract_int:s get_item:sr
steps 167 get_upvalue: @move_enum:s @move_enum:s @move_enum:s call:s
steps 166 @move_enum:s jump_if:s @move_enum:i or:r
steps 165 get_upvalue: get_item:rs @move_enum:s @move_enum:s @move_enum:s call:s
steps 165 get_upvalue: get_item:rs @move_enum:s call:s
steps 164 @move_enum:s set_local:r
steps 164 get_upvalue: get_field:r get_field:r @move_enum:s @move_enum:s
steps 164 new_cell:s closure:T capture_cell:r return:r
steps 162 closure:T capture_cell:r set_result:r return:s
steps 162 get_upvalue: add:rs set_upvalue:r return:i
steps 162 result: set_local:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 158 set_local:s get_upvalue: get_field:r
steps 157 @move_enum:i @move_enum:i @move_enum:i call:s
steps 157 closure:T capture_upvalue:r
steps 156 @move_enum:i call_assert:s
steps 156 add_int:s set_index:ssr get_index:ss is_truthy:rT jump_if:r
steps 156 get_cell: modulo:si add_int:r modulo:si add_int:r call:s
steps 156 recover:sT boolean:rT is_truthy:rT jump_unless:r
steps 155 add:sr get_field:s get_field:s multiply:sr tail_call:s
steps 155 add:ss get_item:srT is_truthy:rT jump_if:r subtract:ss add:rs
steps 155 equal_string:sT jump_unless:r get_upvalue: @move_enum:s @move_enum:i call:s
steps 155 get_field:s get_upvalue: get_field:s @move_enum:s @move_enum:s call:s
steps 155 set_index:sss return:i
steps 155 set_item:sss set_item:sss jump:
steps 155 set_local:s set_local:s get_upvalue:
steps 155 unprotect:s set_result:s return:i
steps 154 length:s return:r
steps 153 get_cell: get_cell:
steps 153 get_upvalue: add_int:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 153 get_upvalue: new_table:
steps 152 greater:ssT jump_unless:r
steps 151 get_item:ssT is_truthy:rT jump_if:r add_int:s multiply:ss begin_steps:rss
steps 151 is_nil:sT jump_if:r is_nil:sT jump_if:r set_index:sss
steps 151 set_local:i set_local:s
steps 148 capture_upvalue:rT capture_cell:r
steps 147 get_upvalue: get_field:r new_table: @move_enum:s and:r get_field:s
steps 147 iterate:s result:
steps 147 less:isT jump_unless:r less_int:sT boolean:r or:r
steps 146 get_upvalue: get_field:r get_cell:
steps 144 get_cell: get_field:r
steps 144 set_cell:r new_cell:i closure:T capture_upvalue:r
steps 144 set_local:s equal:isT jump_if:r
steps 142 set_local:i get_upvalue:T is_truthy:rT jump_unless:r
steps 142 set_local:s set_field:ss set_local:s set_field:ss return:i
steps 141 equal:ssT jump_if:r
steps 140 set_index:sss jump:
steps 139 equal_string:rT jump_unless:r
steps 138 get_field:s multiply:is get_field:s multiply:sr subtract:sr return:r
steps 138 get_upvalue: get_index:rs
steps 137 get_upvalue: get_method:r get_upvalue: call_byte:s
steps 137 get_upvalue: get_upvalue: length:r new_table:T fill:sr call:s
steps 137 set_local:s get_upvalue: add_int:r set_upvalue:r return:s
steps 136 set_item:sss jump:
steps 135 closure:T capture_cell:r
steps 135 closure:T capture_upvalue:rT capture_cell:r
steps 135 fill:is call:s
steps 135 get_cell: get_item:rs get_cell: get_item:rs
steps 135 get_cell: set_item:ssi count:
steps 135 get_field:r @move_enum:s @move_enum:s @move_enum:i call:s
steps 135 get_upvalue: get_field:r @move_enum:s @move_enum:s @move_enum:s call:s
steps 135 get_upvalue: get_upvalue: @move_enum:s @move_enum:s @move_enum:s call:s
steps 135 multiply:ss get_item:ss add:sr count:
steps 135 set_local:i get_upvalue: get_field:r
steps 133 add:ss floor_divide:si add:sr count:
steps 133 bit_xor:sr set_upvalue:r get_upvalue: get_upvalue: shift_left:ri
steps 133 bit_xor:sr set_upvalue:r get_upvalue: get_upvalue: shift_right:ri
steps 133 bit_xor:sr set_upvalue:r get_upvalue: return:r
steps 133 get_upvalue: get_upvalue: shift_left:ri
steps 133 set_item:sss @move_enum:s @move_enum:s @move_enum:s call:s
steps 133 set_local:s equal_string:sT jump_unless:r
steps 133 set_local:s get_upvalue: get_field:r get_field:r @move_enum:s @move_enum:s
steps 132 @move_enum:s and:r get_field:s
steps 132 length:s greater_int:rT jump_unless:r
steps 130 @move_enum:s or:r @move_enum:i
steps 130 iterate:s result: length:s add:sr length:s add:sr
steps 129 get_upvalue: get_field:r @move_enum:s @move_enum:i call:s
steps 128 closure:T capture_cell:rT capture_upvalue:r
steps 127 equal:isT jump_if:r
steps 127 get_upvalue: get_field:r get_field:r @move_enum:s @move_enum:s call_char:s
steps 126 @move_enum:i @move_enum:s @move_enum:i call:s
steps 126 get_upvalue: get_field:s get_index:rs
steps 124 new_table: fill:is fill:is fill:is @move_enum:i @move_enum:i
steps 124 set_local:s equal:isT jump_if:r add_int:s set_item:srs
steps 124 set_local:s get_upvalue: get_field:r get_field:r
steps 124 set_local:s set_local:s set_local:s equal_string:sT jump_unless:r
steps 123 get_upvalue: get_item:rs add_int:s get_upvalue: length:r begin_count:sr
steps 122 is_truthy:rT jump_if:r
steps 122 length:s add_int:r set_item:sri
steps 121 @move_enum:i concatenate:s
steps 121 set_local:s get_item:si
steps 120 add:ss add:ss subtract:ss add:rs
steps 120 get_item:srT is_truthy:rT jump_if:r add:ss subtract:ss add:rs
steps 120 get_upvalue: add_int:s
steps 119 concatenate:s get_method:s @move_enum:s call_byte:s
steps 119 get_field:sT is_truthy:rT jump_if:r
steps 119 set_local:s get_method:s subtract_int:s @move_enum:s @move_enum:s call_sub:s
steps 118 equal_int:sT jump_unless:r return:i
steps 118 get_upvalue: get_field:r get_item:ss
steps 118 set_local:i begin_count:is
steps 117 equal:isT jump_unless:r
steps 116 @move_enum:i @move_enum:s @move_enum:s @move_enum:s call:s
steps 115 length:s add_int:r is_truthy:sT jump_unless:r
steps 115 result: set_local:s equal_string:sT jump_if:r
steps 113 @move_enum:i @move_enum:i
steps 111 get_upvalue: equal:isT jump_if:r get_field:s
steps 111 get_upvalue: get_field:r get_field:s
steps 111 get_upvalue: get_field:r get_item:si
steps 111 new_cell:s set_local:i closure:T capture_cell:r closure:T capture_upvalue:r
steps 110 @move_enum:s @move_enum:s @move_enum:s @move_enum:s @move_enum:i call:s
steps 110 add_int:s set_local:s begin_count:ss
steps 110 equal:isT jump_if:r set_local:s
steps 110 equal:srT jump_if:r
steps 110 get_upvalue: get_field:r get_field:r add:ss divide:ri call_floor:s
steps 110 greater_equal:ssT jump_unless:r return:i
steps 110 less:ssT jump_unless:r
steps 110 new_table:T fill:srT fill:sr set_item:ssr count:
steps 110 set_item:sss get_item:ss set_item:ssr
steps 109 get_index:ss @move_enum:s @move_enum:i call:s
steps 109 set_local:s is_truthy:sT jump_unless:r is_truthy:s @move_enum:s jump_unless:s
steps 108 @move_enum:i or:r
steps 108 set_local:i get_upvalue: get_field:r @move_enum:i @move_enum:s call_type:s
steps 108 set_local:s get_field:s
steps 107 equal_string:sT jump_unless:r get_item:siT equal_string:rT jump_unless:r get_item:si
steps 107 get_upvalue: get_field:r get_cell: call:s
steps 106 @move_enum:i @move_enum:s concatenate:s
steps 106 equal:ssT jump_unless:r less:ssT jump_unless:r set_local:s jump:
steps 106 fill:srT fill:srT fill:srT fill:sr
steps 106 get_item:ss equal:isT jump_unless:r
steps 106 set_local:i set_local:i
steps 105 set_field:ss return:i
steps 105 set_local:s length:s begin_count:ir
steps 104 @move_enum:s @move_enum:s @move_enum:s @move_enum:s tail_call:s
steps 104 equal_string:sT jump_unless:r less:ssT boolean:r return:r
steps 104 new_table:T fill:srT fill:srT fill:sr
steps 103 equal:ssT jump_unless:r set_local:s jump:
steps 102 equal_int:sT jump_if:r
steps 101 @move_enum:i concatenate:s set_item:ssr jump:
steps 101 equal_int:sT jump_unless:r add_int:s set_result:r return:s
steps 101 get_method:s get_upvalue: @move_enum:s @move_enum:i @move_enum:i call:s
steps 101 result: set_local:s equal_string:sT jump_unless:r get_upvalue: add_int:s
steps 101 set_local:i set_local:i set_local:i
steps 101 set_local:s equal_string:sT jump_unless:r length:s add_int:r
steps 100 closure:T capture_upvalue:rT capture_cell:rT capture_cell:r
steps 100 set_local:s set_field:ss
steps 99 @move_enum:i @move_enum:s @move_enum:s @move_enum:i call:s
steps 99 get_cell: length:r
steps 99 get_upvalue: get_cell:
steps 98 get_upvalue: get_field:r equal:isT jump_if:r get_field:s
steps 98 new_table: get_upvalue:
steps 98 result: set_local:s add:ss is_truthy:sT jump_if:r
steps 97 add:ss or:r
steps 97 divide:si subtract_int:r modulo:si divide:ri
steps 97 equal_string:sT jump_unless:r get_upvalue: get_field:s @move_enum:i call:s
steps 97 equal_string:sT jump_unless:r set_local:s set_local:s jump:
steps 97 get_method:i length:s subtract:sr @move_enum:s call:s
steps 97 get_upvalue: get_field:r get_field:r modulo:si
steps 97 get_upvalue: get_field:r get_upvalue: get_field:r get_field:r divide:si
steps 97 set_local:i set_local:i get_upvalue: get_field:r @move_enum:s call_type:s
steps 95 @move_enum:s @move_enum:s @move_enum:i @move_enum:s
steps 95 @move_enum:s @move_enum:s @move_enum:s tail_call:s
steps 95 fill:sr set_item:ssr return:i
steps 95 get_cell: @move_enum:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 95 get_index:ss get_index:sr
steps 95 get_index:ss get_index:sr set_local:s is_truthy:sT jump_unless:r
steps 95 get_upvalue: get_field:r @move_enum:i @move_enum:s @move_enum:s call_select:s
steps 95 get_upvalue: get_field:r @move_enum:i call_select:s
steps 95 get_upvalue: get_field:r get_field:r get_upvalue: @move_enum:s call:s
steps 95 get_upvalue: get_upvalue: @move_enum:s @move_enum:s @move_enum:s tail_call:s
steps 95 get_upvalue: get_upvalue: @move_enum:s @move_enum:s tail_call:s
steps 95 get_upvalue: get_upvalue: @move_enum:s tail_call:s
steps 95 greater:ssT boolean:r return:r
steps 95 is_truthy:sT jump_unless:r get_upvalue: get_field:s @move_enum:s call:s
steps 95 new_table:T fill:srT fill:srT fill:srT fill:sr
steps 95 result: result: result: get_upvalue: length:r begin_count:ir
steps 95 result: result: result: result: result:
steps 95 set_item:ssr return:i
steps 95 set_local:i get_upvalue: get_field:r @move_enum:i @move_enum:i call_select:s
steps 94 add:sr length:s add_int:r
steps 94 and:s equal:isT boolean:r or:r
steps 94 divide:si multiply:ss @move_enum:s @move_enum:s call:s
steps 94 get_upvalue: get_field:r get_field:r @move_enum:s @move_enum:s tail_call_insert:s
steps 94 get_upvalue: get_field:r get_field:r get_method:s @move_enum:s
steps 94 length:s @move_enum:s @move_enum:s call:s
steps 94 less:isT boolean:r and:r
steps 94 set_local:i new_table: length:r
steps 94 set_local:s set_item:sss set_local:s set_item:sss
steps 94 set_local:s set_local:s set_local:s multiply:ss
steps 93 get_upvalue: get_field:r new_table: fill:is
steps 93 get_upvalue: get_field:s get_index:sr new_table:
steps 93 less_int:sT jump_unless:r
steps 93 set_local:s get_upvalue: get_field:r get_field:s call_ipairs:s
steps 92 add:ss length:s add:sr length:s add:sr
steps 92 length:s add:sr modulo:ri jump:
steps 92 set_index:ssr get_method:s @move_enum:i @move_enum:i @move_enum:i call:s
steps 92 set_local:s get_method:s add_int:s call:s
steps 92 set_local:s get_method:s subtract_int:s @move_enum:i call_sub:s
steps 92 set_local:s multiply:si get_upvalue: get_field:r @move_enum:s call:s
steps 92 set_local:s set_local:s set_local:s get_index:ss add_int:r
steps 91 @move_enum:s concatenate:s get_method:s @move_enum:i @move_enum:i call_sub:s
steps 91 get_upvalue: get_field:r length:s
steps 91 new_cell:s closure:T capture_upvalue:rT capture_cell:r get_cell:
steps 90 equal_string:sT boolean:r @move_enum:i call_assert:s
steps 90 equal_string:sT jump_if:r length:s add_int:r
steps 90 get_index:ss @move_enum:s call:s
steps 90 get_item:si return:r
steps 90 is_truthy:sT jump_unless:r get_upvalue: get_field:r @move_enum:s call:s
steps 90 length:s add_int:r set_item:sri get_upvalue:
steps 90 length:s add_int:r set_item:srs jump:
steps 90 result: set_local:s get_upvalue: @move_enum:s @move_enum:s call:s
steps 90 result: set_local:s get_upvalue: get_field:r
steps 90 set_result:s set_result:s return:s
steps 89 add_int:s set_index:ssr get_index:ss is_truthy:rT jump_if:r new_table:
steps 89 get_field:s get_field:s get_field:s get_field:s
steps 89 get_item:siT is_truthy:rT jump_if:r
steps 89 get_upvalue: get_field:r @move_enum:s @move_enum:s call:s
steps 89 get_upvalue: get_field:r equal:isT jump_if:r
steps 88 equal_string:sT jump_unless:r subtract:ss return:r
steps 88 get_upvalue:T is_truthy:rT jump_unless:r
steps 87 get_cell:T equal_string:rT jump_if:r get_cell:T equal_string:rT jump_if:r
steps 87 get_upvalue: get_index:rsT is_truthy:rT boolean:r
steps 86 get_upvalue: get_field:r @move_enum:i @move_enum:s call:s
steps 86 get_upvalue: get_upvalue: subtract_int:r get_upvalue:
steps 86 is_truthy:sT jump_unless:r set_item:sss
steps 85 @move_enum:s call_insert:s
steps 85 get_upvalue: get_index:rsT is_truthy:rT jump_unless:r
steps 85 set_local:s is_nil:sT jump_if:r
steps 84 equal_string:s @move_enum:s jump_unless:s get_method:i @move_enum:s call:s
steps 84 equal_string:sT jump_if:r equal_string:sT jump_if:r get_upvalue: get_field:r
steps 84 get_index:ss set_local:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 84 get_upvalue: tail_call_setmetatable:s
steps 84 length:s add:sr set_result:r return:s
steps 84 less:ssT jump_unless:r get_item:ss
steps 83 equal_string:sT jump_unless:r modulo:ss return:r
steps 83 get_cell: return:r
steps 82 get_field:s get_field:s equal:srT jump_if:r
steps 82 get_field:sT is_truthy:rT jump_unless:r get_field:s
steps 82 get_upvalue: @move_enum:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 82 get_upvalue: get_field:r get_field:s new_table:T fill:srT fill:sr
steps 82 set_local:s set_local:s set_local:s equal_string:sT jump_unless:r add:ss
steps 81 add_int:r get_item:sr get_field:r
steps 81 and:s get_upvalue: get_field:r @move_enum:s call_getmetatable:s
steps 81 capture_cell:r set_cell:r
steps 81 capture_upvalue:r set_cell:r new_cell:i closure:T capture_upvalue:r
steps 81 equal:srT jump_unless:r
steps 81 get_cell: @move_enum:s call:s
steps 81 get_item:sr set_local:s set_local:s get_upvalue: subtract_int:r begin_count:ir
steps 81 get_upvalue: get_field:r new_table: get_upvalue: call_setmetatable:s
steps 81 get_upvalue: get_item:rs get_upvalue: add_int:s
steps 81 get_upvalue: subtract_int:s get_item:sr
steps 81 modulo:si add_int:r modulo:si add_int:r
steps 81 multiply:ss add:rs modulo:ri modulo:ri
steps 81 set_local:i set_field:ss
steps 81 set_local:s get_method:s @move_enum:s @move_enum:s @move_enum:s
steps 80 get_cell: new_table: fill:is
steps 80 is_truthy:sT jump_unless:r take_closer: @move_enum:i call:s
steps 80 new_cell:s new_cell:s closure:T capture_cell:rT capture_cell:r return:r
steps 80 set_local:s length:s
steps 80 subtract:ssT equal_int:rT jump_unless:r
steps 79 @move_enum:s @move_enum:s @move_enum:i call:s
steps 79 get_upvalue: get_field:r get_item:si call:s
steps 78 get_field:s get_field:s equal:srT boolean:r and:r
steps 78 get_field:s new_table:T fill:srT fill:sr get_upvalue: tail_call_setmetatable:s
steps 78 get_upvalue: get_field:r get_field:s negate:r
steps 78 greater_int:sT jump_unless:r length:s add_int:r set_item:sri
steps 78 less:srT boolean:r return:r
steps 78 multiply:si get_field:s add:sr get_field:s add:sr modulo:ri
steps 78 negate:s add:sr return:r
steps 78 result: result: get_upvalue: @move_enum:i call:s
steps 78 set_local:s set_local:s @move_enum:s @move_enum:s call:s
steps 78 subtract:ss divide:rs less:srT jump_unless:r
steps 77 @move_enum:s @move_enum:i @move_enum:i call:s
steps 77 append:ss get_upvalue: get_field:r get_upvalue: get_field:r call:s
steps 77 equal:ssT jump_if:r less_equal:ssT jump_unless:r
steps 77 get_cell:T equal_string:rT jump_unless:r
steps 77 is_truthy:sT jump_unless:r get_upvalue: get_field:r @move_enum:s call_pairs:s
steps 77 less_equal:srT boolean:r return:r
steps 77 new_cell:s get_upvalue: get_cell: call:s
steps 77 new_table: fill:is fill:is fill:is
steps 77 set_local:s get_method:s
steps 77 subtract:ssT equal_int:rT jump_unless:r jump:
steps 76 add:ss modulo:ri step:
steps 76 get_upvalue:T is_truthy:rT jump_if:r
steps 76 multiply:si get_method:s @move_enum:s call_byte:s
steps 76 subtract_int:r set_upvalue:r
steps 75 concatenate:s @move_enum:s call:s
steps 75 equal:siT jump_unless:r
steps 75 length:s add_int:r
steps 74 get_method:s @move_enum:s call:s
steps 74 is_truthy:sT jump_unless:r set_upvalue:i get_upvalue: get_upvalue: call:s
steps 73 add:ss shift_right:ri equal_int:sT jump_if:r
steps 73 get_item:ss get_item:ss
steps 73 result: set_local:s add:ss is_truthy:sT jump_if:r add_int:s
steps 73 set_local:s @move_enum:s @move_enum:s @move_enum:s call:s
steps 73 set_local:s @move_enum:s @move_enum:s @move_enum:s native:s
steps 72 get_upvalue: get_field:r @move_enum:i call:s
steps 72 length:s begin_count:ir
steps 71 get_field:s get_field:s get_index:sr return:r
steps 71 length:s add_int:r equal_int:s @move_enum:s jump_unless:s
steps 70 get_index:ssT is_truthy:rT jump_unless:r get_index:ss multiply:sr add:sr
steps 70 get_upvalue: @move_enum:s @move_enum:s @move_enum:s @move_enum:s tail_call:s
steps 69 equal:isT boolean:r
steps 69 get_upvalue: get_field:r get_cell: call_type:s
steps 69 get_upvalue: get_field:r get_upvalue: get_upvalue:
steps 69 get_upvalue: get_field:s get_item:si get_index:srT is_truthy:rT boolean:r
steps 69 is_nil:sT jump_unless:r
steps 69 is_truthy:sT boolean:r @move_enum:i @move_enum:s call:s
steps 68 @move_enum:i begin_steps:ssi
steps 68 capture_cell:rT capture_cell:rT capture_cell:rT capture_cell:r
steps 68 equal_string:sT jump_unless:r get_field:s equal:isT jump_if:r
steps 68 get_upvalue: get_field:r get_field:r @move_enum:i call_byte:s
steps 68 is_truthy:sT jump_unless:r get_upvalue: get_field:s @move_enum:s tail_call:s
steps 68 set_field:sr dup:s new_table: fill:is
steps 68 set_local:i jump:
steps 67 get_field:s add_int:r set_field:sr
steps 67 get_field:s get_field:s subtract_int:r get_item:sr return:r
steps 67 is_truthy:sT jump_unless:r get_method:s @move_enum:i @move_enum:s call:s
steps 67 length:s add:sr @move_enum:i call:s
steps 67 set_local:s length:s add_int:r set_item:srs get_method:s
steps 66 add_int:s set_local:s subtract:ss subtract:ss less:srT jump_unless:r
steps 66 get_item:ss subtract_int:s get_item:sr subtract:sr
steps 66 get_item:ss subtract_int:s set_local:s set_local:s get_item:ss set_item:ssr
steps 66 get_upvalue: get_upvalue: length:r get_item:sr is_nil:rT jump_unless:r
steps 66 is_truthy:sT jump_if:r get_upvalue: @move_enum:s call:s
steps 66 less:ssT jump_unless:r jump:
steps 66 set_upvalue:i set_local:i get_upvalue: get_field:r get_upvalue: get_upvalue:
steps 66 shift_right:ri subtract:ss add_int:r greater:srT jump_unless:r
steps 66 subtract_int:s get_item:sr get_item:ss subtract_int:s
steps 66 subtract_int:s set_item:srs set_item:sss @move_enum:s or:r
steps 65 fill:srT fill:srT fill:srT fill:srT fill:sr
steps 65 get_method:s @move_enum:s @move_enum:i call:s
steps 64 equal:isT jump_if:r add_int:s set_item:srs
steps 64 get_index:ss concatenate:s add_int:s set_local:s jump:
steps 64 get_upvalue: get_method:s add_int:s add_int:s @move_enum:s call_sub:s
steps 64 new_cell:r new_cell:i
steps 64 result: result:
steps 64 set_local:s get_upvalue: get_field:r get_upvalue: @move_enum:s tail_call_setmetatable:s
steps 63 equal:ssT boolean:r return:r
steps 63 get_upvalue: get_upvalue: call:s
steps 62 capture_cell:rT capture_upvalue:rT capture_cell:rT capture_cell:r
steps 62 result: result: result: set_local:s
steps 62 set_local:i new_table:T fill:sr get_upvalue: get_field:r @move_enum:s
steps 62 set_local:s get_upvalue: get_field:r @move_enum:i @move_enum:s call_type:s
steps 61 get_cell: equal:isT jump_if:r
steps 61 get_item:si get_index:sr
steps 60 capture_upvalue:r set_cell:r
steps 60 get_field:sT is_truthy:rT jump_if:r get_field:sT is_truthy:rT jump_unless:r
steps 60 get_item:ss @move_enum:s @move_enum:s @move_enum:s call:s
steps 60 is_truthy:rT jump_unless:r get_field:s get_item:si get_index:sr
steps 60 is_truthy:sT jump_unless:r set_item:sss set_index:sss
steps 60 set_local:i get_upvalue: get_field:r @move_enum:s call_pairs:s
steps 59 @move_enum:s @move_enum:s @move_enum:s @move_enum:s @move_enum:s tail_call:s
steps 59 new_cell:s @move_enum:s or:r
steps 58 get_index:ss or:r @move_enum:i
steps 58 get_item:si get_upvalue: get_field:r @move_enum:s call:s
steps 58 get_upvalue: get_method:s call:s
steps 58 greater:ssT jump_unless:r return:i
steps 58 is_truthy:sT boolean:r and:r
steps 58 new_table:T fill:srT fill:srT fill:sr return:r
steps 58 set_local:s equal_string:sT jump_if:r equal_string:sT jump_unless:r
steps 57 or:r get_cell:
