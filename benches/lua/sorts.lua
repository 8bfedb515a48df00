-- Sorting: table.sort on numbers and on records, and a merge sort written in Lua.
local scale = tonumber(arg and arg[1]) or 1

local seed = 3997
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function merge_sort(items, spare, low, high)
  if low >= high then return end
  local middle = math.floor((low + high) / 2)
  merge_sort(items, spare, low, middle)
  merge_sort(items, spare, middle + 1, high)
  local i, j = low, middle + 1
  for k = low, high do
    if j > high or (i <= middle and items[i] <= items[j]) then
      spare[k], i = items[i], i + 1
    else
      spare[k], j = items[j], j + 1
    end
  end
  for k = low, high do items[k] = spare[k] end
end

local function by_score(a, b)
  if a.score ~= b.score then return a.score > b.score end
  return a.id < b.id
end

local sum = 0
for _ = 1, math.ceil(77 * scale) do
  local numbers, copy, records = {}, {}, {}
  for i = 1, 3000 do
    numbers[i] = random(1000000)
    copy[i] = numbers[i]
    records[i] = { id = i, score = random(100) }
  end
  table.sort(numbers)
  merge_sort(copy, {}, 1, #copy)
  table.sort(records, by_score)
  for i = 1, #numbers, 10 do
    assert(numbers[i] == copy[i])
    sum = (sum * 31 + numbers[i] + records[i].id) % 1000000007
  end
end
print(sum)
