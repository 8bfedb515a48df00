-- `table.sort`, from its parameters on: quicksort around the median of three, as Sedgewick gives it.
(t, order)
  local high, less = rust(t, order)
  if not high then return end
  add_barrier()
  local low, waiting, top, seed = 1, nil, 0, 0
  while true do
    while low < high do
      local a, b = t[low], t[high]
      if less(b, a) then t[low] = b t[high] = a end
      if high - low == 1 then break end

      local middle = (low + high) >> 1
      if seed ~= 0 and high - low > 100 then
        seed = seed * 6364136223846793005 + 1442695040888963407
        middle = low + ((high - low) >> 2) + (seed >> 33) % ((high - low) >> 1)
      end
      a, b = t[middle], t[low]
      if less(a, b) then
        t[middle] = b t[low] = a
      else
        b = t[high]
        if less(b, a) then t[middle] = b t[high] = a end
      end
      if high - low == 2 then break end

      local pivot, i, j = t[middle], low, high - 1
      t[middle] = t[j] t[j] = pivot
      while true do
        i = i + 1 a = t[i]
        while less(a, pivot) do
          if i == high - 1 then rust(t, order, true) end
          i = i + 1 a = t[i]
        end
        j = j - 1 b = t[j]
        while less(pivot, b) do
          if j < i then rust(t, order, true) end
          j = j - 1 b = t[j]
        end
        if j < i then break end
        t[i] = b t[j] = a
      end
      t[high - 1] = a t[i] = pivot

      -- The larger part waits. After a lopsided split, pivots are no longer taken from the middle.
      waiting, top = waiting or {}, top + 2
      if i - low < high - i then
        waiting[top - 1], waiting[top], high = i + 1, high, i - 1
      else
        waiting[top - 1], waiting[top], low = low, i - 1, i + 1
      end
      if (waiting[top] - waiting[top - 1]) >> 7 > high - low + 1 then seed = seed + i end
    end
    if top == 0 then break end
    low, high, top = waiting[top - 1], waiting[top], top - 2
  end
  remove_barrier()
end
