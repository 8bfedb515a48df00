-- Allocation: many short-lived trees and lists, beside a large tree that lives on and is written to.
local scale = tonumber(arg and arg[1]) or 1

local function build(depth)
  if depth == 0 then return { false, false } end
  return { build(depth - 1), build(depth - 1) }
end

local function count(tree)
  if not tree[1] then return 1 end
  return 1 + count(tree[1]) + count(tree[2])
end

local depth = scale < 0.1 and 9 or 15
local old, sum = build(depth), 0
for round = 1, math.ceil(1400 * scale) do
  sum = sum + count(build(6 + round % 6))
  local list
  for i = 1, 500 do list = { value = i, next = list } end
  while list do sum, list = sum + list.value, list.next end
  local node = old
  for level = 1, depth - 6 do node = node[round * level % 11 % 2 + 1] end
  node[1] = build(5)
end
print(sum, count(old))
