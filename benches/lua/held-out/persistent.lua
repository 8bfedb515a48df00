-- Allocation: an immutable balanced tree, copied along a path at each update, with old versions kept a while.
local scale = tonumber(arg and arg[1]) or 1

local seed = 7735
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function height(tree) return tree and tree.height or 0 end

local function node(left, item, right)
  return { left = left, item = item, right = right, height = math.max(height(left), height(right)) + 1 }
end

local function balance(left, item, right)
  local tilt = height(left) - height(right)
  if tilt > 1 then
    local inner = left.right
    if height(left.left) >= height(inner) then return node(left.left, left.item, node(inner, item, right)) end
    return node(node(left.left, left.item, inner.left), inner.item, node(inner.right, item, right))
  elseif tilt < -1 then
    local inner = right.left
    if height(right.right) >= height(inner) then return node(node(left, item, inner), right.item, right.right) end
    return node(node(left, item, inner.left), inner.item, node(inner.right, right.item, right.right))
  end
  return node(left, item, right)
end

local function with(tree, item)
  if not tree then return node(nil, item, nil) end
  local key = tree.item[1]
  if item[1] < key then return balance(with(tree.left, item), tree.item, tree.right) end
  if item[1] > key then return balance(tree.left, tree.item, with(tree.right, item)) end
  return node(tree.left, item, tree.right)
end

local function total(tree) return tree and total(tree.left) + #tree.item[2] + total(tree.right) or 0 end

local history, current = {}, nil
for i = 1, math.ceil(29000 * scale) do
  current = with(current, { random(20000), "version " .. i })
  history[i % 2000 + 1] = current
end
print(total(current), total(history[2]), height(current))
