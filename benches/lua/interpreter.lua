-- A lexer, a precedence-climbing parser and a tree interpreter for a small language.
local scale = tonumber(arg and arg[1]) or 1

local source = [[
fn gcd(a, b) { while b > 0 { let t = a % b; a = b; b = t; } return a; }
fn fib(n) { if n < 2 { return n; } return fib(n - 1) + fib(n - 2); }
fn main(n) {
  let sum = 0; let i = 1;
  while i < 60 { if gcd(i, n) < 2 { sum = sum + i * (i - 3); } i = i + 1; }
  return sum + fib(10);
}]]

local function lex(text)
  local tokens, at = {}, text:find("%S")
  while at do
    local token = text:match("^%w+", at) or text:sub(at, at)
    tokens[#tokens + 1] = token
    at = text:find("%S", at + #token)
  end
  return tokens
end

local Parser = {}
Parser.__index = Parser
local precedence = { ["<"] = 1, [">"] = 1, ["+"] = 2, ["-"] = 2, ["*"] = 3, ["%"] = 3 }

function Parser:peek() return self.tokens[self.at] end
function Parser:take()
  self.at = self.at + 1
  return self.tokens[self.at - 1]
end
function Parser:accept(token) return self:peek() == token and self:take() end
function Parser:expect(token, node) return self:accept(token) and node or error(token .. " expected") end

function Parser:list(item)
  local items = {}
  repeat items[#items + 1] = item(self) until not self:accept(",")
  return self:expect(")", items)
end

function Parser:primary()
  local token = self:take()
  if token == "(" then return self:expect(")", self:expression()) end
  if tonumber(token) then return { kind = "number", value = tonumber(token) } end
  if self:accept("(") then return { kind = "call", name = token, arguments = self:list(self.expression) } end
  return { kind = "name", name = token }
end

function Parser:expression(limit)
  local left = self:primary()
  while (precedence[self:peek()] or 0) > (limit or 0) do
    local op = self:take()
    left = { kind = "binary", op = op, left = left, right = self:expression(precedence[op]) }
  end
  return left
end

function Parser:block()
  local body = self:expect("{", { kind = "block" })
  while not self:accept("}") do body[#body + 1] = self:statement() end
  return body
end

function Parser:statement()
  local word = self:take()
  if word == "if" or word == "while" then return { kind = word, test = self:expression(), body = self:block() } end
  if word == "return" then return self:expect(";", { kind = word, value = self:expression() }) end
  local name = word == "let" and self:take() or word
  self:expect("=", name)
  return self:expect(";", { kind = "assign", name = name, value = self:expression() })
end

function Parser:program()
  local functions = {}
  while self:accept("fn") do
    local name = self:expect("(", self:take())
    functions[name] = { parameters = self:list(self.take), body = self:block() }
  end
  return functions
end

local visit, functions = {}, nil
local function evaluate(node, scope) return visit[node.kind](node, scope) end

function visit.number(node) return node.value end
function visit.name(node, scope) return scope[node.name] end
function visit.assign(node, scope) scope[node.name] = evaluate(node.value, scope) end
visit["return"] = function(node, scope) return evaluate(node.value, scope) end
visit["if"] = function(node, scope)
  if evaluate(node.test, scope) then return evaluate(node.body, scope) end
end
visit["while"] = function(node, scope)
  while evaluate(node.test, scope) do
    local result = evaluate(node.body, scope)
    if result then return result end
  end
end

function visit.block(node, scope)
  for _, statement in ipairs(node) do
    local result = evaluate(statement, scope)
    if result then return result end
  end
end

function visit.binary(node, scope)
  local op, a, b = node.op, evaluate(node.left, scope), evaluate(node.right, scope)
  if op == "+" then return a + b
  elseif op == "-" then return a - b
  elseif op == "*" then return a * b
  elseif op == "%" then return a % b
  elseif op == "<" then return a < b
  else return a > b end
end

function visit.call(node, scope)
  local callee, inner = functions[node.name], {}
  for i, name in ipairs(callee.parameters) do inner[name] = evaluate(node.arguments[i], scope) end
  return evaluate(callee.body, inner)
end

local sum = 0
for round = 1, math.ceil(710 * scale) do
  functions = setmetatable({ tokens = lex(source), at = 1 }, Parser):program()
  sum = sum + evaluate(functions.main.body, { n = round })
end
print(sum)
