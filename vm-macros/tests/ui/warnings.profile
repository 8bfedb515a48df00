opforge profile 1
machine Calc
op 1 1 gone
