opforge profile 1
machine Rig
op 100 4 add
op 100 4 set
pair 100 4 add set
steps 9 add:siT mul:ri
steps 8 add:si less:riT goto_if:r
steps 7 next:s pair:sr
steps 6 sub:siT div:sr
steps 5 first_time:T add:rs
steps 4 @move:s @move:i call:s
