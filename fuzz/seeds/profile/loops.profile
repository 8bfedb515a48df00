opforge profile 1
machine Loops
op 900 4 get  # the most frequent
op 600 3 push
op 300 1 add
op 300 1 less
op 300 1 jump_if
op 300 2 set
op 1 1 halt
pair 600 2 get push
pair 300 1 push add
pair 300 1 add set
pair 300 1 less jump_if
steps 10 add:siT add:ri
