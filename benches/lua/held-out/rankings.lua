-- Sorting: table.sort on strings and with a closure, a heap sort, and a list kept in order by insertion.
local scale = tonumber(arg and arg[1]) or 1

local seed = 6027
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function sift(heap, root, last)
  local value = heap[root]
  while root * 2 <= last do
    local child = root * 2
    if child < last and heap[child + 1] > heap[child] then child = child + 1 end
    if value >= heap[child] then break end
    heap[root], root = heap[child], child
  end
  heap[root] = value
end

local function heap_sort(items)
  for root = math.floor(#items / 2), 1, -1 do sift(items, root, #items) end
  for last = #items, 2, -1 do
    items[1], items[last] = items[last], items[1]
    sift(items, 1, last - 1)
  end
end

local function enter(best, value)
  local low, high = 1, #best + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if best[middle] > value then low = middle + 1 else high = middle end
  end
  table.insert(best, low, value)
  if #best > 50 then table.remove(best) end
end

local sum = 0
for _ = 1, math.ceil(120 * scale) do
  local names, times, time_of, best = {}, {}, {}, {}
  for i = 1, 2000 do
    names[i] = string.char(96 + random(26), 96 + random(26), 96 + random(26)) .. i
    times[i] = random(100000) + i / 4096
    time_of[names[i]] = times[i]
    enter(best, times[i])
  end
  table.sort(names)
  sum = sum + math.floor(time_of[names[700]])
  table.sort(names, function(a, b) return time_of[a] < time_of[b] end)
  heap_sort(times)
  assert(time_of[names[123]] == times[123] and best[1] == times[#times])
  sum = (sum * 31 + math.floor(times[1000] + best[50])) % 1000000007
end
print(sum)
