-- An ordered map as an AVL tree, under a mix of insertions, removals, lookups and range sums.
local Random = {}
Random.__index = Random
-- A whole number below a power of two, one bit at a time as in Lox.
function Random:below(limit)
  self.state = 3.99 * self.state * (1 - self.state)
  local fraction, whole, bit = self.state, 0, limit / 2
  while bit >= 1 do
    fraction = fraction * 2
    if fraction >= 1 then fraction = fraction - 1; whole = whole + bit end
    bit = bit / 2
  end
  return whole
end

local function height(node)
  if node == nil then return 0 end
  return node.height
end

local Node = {}
Node.__index = Node
function Node:measure()
  local left, right = height(self.left), height(self.right)
  if left > right then self.height = left + 1 else self.height = right + 1 end
  return self
end
function Node:lean() return height(self.right) - height(self.left) end
function Node:rotateLeft()
  local top = self.right
  self.right = top.left
  top.left = self:measure()
  return top:measure()
end
function Node:rotateRight()
  local top = self.left
  self.left = top.right
  top.right = self:measure()
  return top:measure()
end
function Node:balance()
  local lean = self:lean()
  if lean > 1 then
    if self.right:lean() < 0 then self.right = self.right:rotateRight() end
    return self:rotateLeft()
  end
  if lean < -1 then
    if self.left:lean() > 0 then self.left = self.left:rotateLeft() end
    return self:rotateRight()
  end
  return self:measure()
end

local function insert(node, key, value)
  if node == nil then return setmetatable({ key = key, value = value, left = nil, right = nil, height = 1 }, Node) end
  if key < node.key then node.left = insert(node.left, key, value)
  elseif key > node.key then node.right = insert(node.right, key, value)
  else node.value = value end
  return node:balance()
end

local function remove(node, key)
  if node == nil then return nil end
  if key < node.key then node.left = remove(node.left, key)
  elseif key > node.key then node.right = remove(node.right, key)
  elseif node.left == nil or node.right == nil then return node.left or node.right
  else
    local next = node.right
    while next.left do next = next.left end
    node.key, node.value = next.key, next.value
    node.right = remove(node.right, next.key)
  end
  return node:balance()
end

local function find(node, key)
  while node and node.key ~= key do
    if key < node.key then node = node.left else node = node.right end
  end
  return node
end

local function between(node, low, high, visit)
  if node == nil then return end
  if low < node.key then between(node.left, low, high, visit) end
  if low <= node.key and node.key <= high then visit(node) end
  if node.key < high then between(node.right, low, high, visit) end
end

local random = setmetatable({ state = 0.318 }, Random)
local root
local found, total = 0, 0
local function add(node) total = total + node.value; if total > 99991 then total = total - 99991 end end
for _ = 1, 45000 do
  root = insert(root, random:below(16384), random:below(64))
  root = remove(root, random:below(16384))
  if find(root, random:below(16384)) then found = found + 1 end
  local low = random:below(16384)
  between(root, low, low + 20, add)
end
print(("%g\n%g\n%g"):format(found, total, height(root)))
