-- Random formulas: written as tokens, parsed by precedence, differentiated, evaluated and shown.
local function class(parent)
  local methods = {}
  for name, method in pairs(parent or {}) do methods[name] = method end
  methods.__index = methods
  return methods
end

local Writer = class()
function Writer:random() self.noise = 3.98 * self.noise * (1 - self.noise); return self.noise end
function Writer:emit(kind, value)
  local token = { kind = kind, value = value, next = nil }
  self.last.next = token
  self.last = token
end
function Writer:operand(depth)
  local roll = self:random()
  if depth > 0 and roll > 0.6 then self:emit("("); self:chain(depth - 1); self:emit(")")
  elseif roll > 0.35 then self:emit("name", self:random() > 0.6 and "x" or "y")
  else self:emit("number", 1 + roll) end
end
function Writer:chain(depth)
  self:operand(depth)
  for _ = 1, 2 do
    local roll = self:random()
    self:emit(roll < 0.3 and "+" or roll < 0.7 and "*" or roll < 0.95 and "-" or "+")
    self:operand(depth)
  end
end
function Writer:formula()
  local start = { kind = "start" }
  self.last = start
  self:chain(3)
  self:emit("end")
  return start.next
end

local sum, difference, product

local Number = class()
local zero, one = setmetatable({ value = 0 }, Number), setmetatable({ value = 1 }, Number)
function Number:evaluate() return self.value end
function Number:derive() return zero end
function Number:show() return "n" end

local Variable = class()
function Variable:evaluate(scope)
  while scope.name ~= self.name do scope = scope.outer end
  return scope.value
end
function Variable:derive(name) return name == self.name and one or zero end
function Variable:show() return self.name end

local Binary = class()
function Binary:show() return "(" .. self.left:show() .. self:symbol() .. self.right:show() .. ")" end
local Sum, Difference, Product = class(Binary), class(Binary), class(Binary)
function Sum:symbol() return "+" end
function Sum:evaluate(scope) return self.left:evaluate(scope) + self.right:evaluate(scope) end
function Sum:derive(name) return sum(self.left:derive(name), self.right:derive(name)) end
function Difference:symbol() return "-" end
function Difference:evaluate(scope) return self.left:evaluate(scope) - self.right:evaluate(scope) end
function Difference:derive(name) return difference(self.left:derive(name), self.right:derive(name)) end
function Product:symbol() return "*" end
function Product:evaluate(scope) return self.left:evaluate(scope) * self.right:evaluate(scope) end
function Product:derive(name)
  return sum(product(self.left:derive(name), self.right), product(self.left, self.right:derive(name)))
end

function sum(a, b) return a == zero and b or b == zero and a or setmetatable({ left = a, right = b }, Sum) end
function difference(a, b) return b == zero and a or setmetatable({ left = a, right = b }, Difference) end
function product(a, b)
  return (a == zero or b == zero) and zero or a == one and b or b == one and a
    or setmetatable({ left = a, right = b }, Product)
end

local function precedence(kind)
  if kind == "*" then return 2 end
  if kind == "+" or kind == "-" then return 1 end
  return 0
end

local Parser = class()
function Parser:take() local token = self.token; self.token = token.next; return token end
function Parser:operand()
  local token = self:take()
  if token.kind == "number" then return setmetatable({ value = token.value }, Number) end
  if token.kind == "name" then return setmetatable({ name = token.value }, Variable) end
  local inner = self:expression(0)
  self:take()
  return inner
end
function Parser:expression(floor)
  local left = self:operand()
  while precedence(self.token.kind) > floor do
    local kind = self:take().kind
    local build = kind == "*" and product or kind == "+" and sum or difference
    left = build(left, self:expression(precedence(kind)))
  end
  return left
end

local writer = setmetatable({ noise = 0.577 }, Writer)
local total, alike = 0, 0
for _ = 1, 6000 do
  local tree = setmetatable({ token = writer:formula() }, Parser):expression(0)
  local slope = tree:derive("x")
  for x = 0, 0.75, 0.25 do
    total = total + slope:evaluate({ name = "x", value = x, outer = { name = "y", value = 0.5 } })
  end
  if slope:show() == tree:derive("y"):show() then alike = alike + 1 end
end
print(("%g\n%g"):format(total, alike))
