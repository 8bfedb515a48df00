-- A spreadsheet of stock plans. Formulas are closures, and cells learn what depends on them as they are read.
local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local noise = 0.414
local function random() noise = 3.99 * noise * (1 - noise); return noise end

local function each(link, visit)
  while link do visit(link.item); link = link.next end
end

local computing

local Cell = class()
local function newCell(formula)
  return setmetatable({ formula = formula, value = nil, isStale = true, readers = nil }, Cell)
end
function Cell:get()
  if computing then self:note(computing) end
  if self.isStale then
    local outer = computing
    computing = self
    self.value = self.formula()
    self.isStale = false
    computing = outer
  end
  return self.value
end
function Cell:note(reader)
  local link = self.readers
  while link do
    if link.item == reader then return end
    link = link.next
  end
  self.readers = { item = reader, next = self.readers }
end
function Cell:spoil()
  if self.isStale then return end
  self.isStale = true
  local link = self.readers
  self.readers = nil
  while link do link.item:spoil(); link = link.next end
end
function Cell:enter(formula) self.formula = formula; self:spoil() end

local function literal(value) return function() return value end end
local function ref(cell) return function() return cell:get() end end
local function plus(a, b) return function() return a() + b() end end
local function join(a, b) return function() return a() .. b() end end
local function minus(a, b) return function() return a() - b() end end
local function times(a, b) return function() return a() * b() end end
local function less(a, b) return function() return a() < b() end end
local function choose(test, yes, no)
  return function()
    if test() then return yes() end
    return no()
  end
end
local function sum(cells)
  return function()
    local total = 0
    each(cells, function(cell) total = total + cell:get() end)
    return total
  end
end
local function countOf(cells, wanted)
  return function()
    local count = 0
    each(cells, function(cell) if cell:get() == wanted then count = count + 1 end end)
    return count
  end
end

-- One row for each week.
local function newPlan(weeks, price)
  local demands, profits, remarks
  local stock = newCell(literal(60))
  for _ = 1, weeks do
    local demand = newCell(literal(10 + 40 * random()))
    local bought = newCell(choose(less(ref(stock), literal(20)), literal(70), literal(0)))
    local held = newCell(plus(ref(stock), ref(bought)))
    local isShort = newCell(less(ref(held), ref(demand)))
    local sold = newCell(choose(ref(isShort), ref(held), ref(demand)))
    stock = newCell(minus(ref(held), ref(sold)))
    local costs = plus(times(ref(bought), literal(3)), times(ref(stock), literal(0.2)))
    local state = choose(ref(isShort), literal("short"), literal("fine"))
    local action = choose(less(literal(0), ref(bought)), literal(", ordered"), literal(", waiting"))
    demands = { item = demand, next = demands }
    profits = { item = newCell(minus(times(ref(sold), ref(price)), costs)), next = profits }
    remarks = { item = newCell(join(state, action)), next = remarks }
  end
  return { demands = demands, profit = newCell(sum(profits)), misses = newCell(countOf(remarks, "short, waiting")) }
end

local price = newCell(literal(5))
local plans, profits, misses
for _ = 1, 12 do
  local plan = newPlan(26, price)
  plans = { item = plan, next = plans }
  profits = { item = plan.profit, next = profits }
  misses = { item = plan.misses, next = misses }
end
local profit, missed = newCell(sum(profits)), newCell(sum(misses))

local edits, gains, shortages = 0, 0, 0
local function revise(demand)
  if random() > 0.2 then return end
  local before = profit:get()
  demand:enter(literal(10 + 40 * random() + 10 * random()))
  edits = edits + 1
  if profit:get() > before then gains = gains + 1 end
end
local function review(plan)
  each(plan.demands, revise)
  shortages = shortages + missed:get()
end
for _ = 1, 200 do
  price:enter(literal(4 + 2 * random()))
  each(plans, review)
end
print(("%d\n%d\n%d"):format(edits, gains, shortages))
