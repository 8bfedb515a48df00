-- Fits exams into time slots under three kinds of rule, by backtracking with forward checking.
local function class(parent)
  local methods = {}
  for name, method in pairs(parent or {}) do methods[name] = method end
  methods.__index = methods
  return methods
end

local noise = 0.577
local function random()
  for _ = 1, 3 do noise = 3.99 * noise * (1 - noise) end
  return noise
end

-- A rule says which slots are left to `other` once its own exam has one.
local Rule = class()
local function newRule(other) return setmetatable({ other = other }, Rule) end
function Rule:allows(mine, theirs) return mine ~= theirs end

local Spaced = class(Rule)
local function newSpaced(other, gap) return setmetatable({ other = other, gap = gap }, Spaced) end
function Spaced:allows(mine, theirs) return mine - theirs >= self.gap or theirs - mine >= self.gap end

local Ordered = class(Rule)
local function newOrdered(other, isFirst) return setmetatable({ other = other, isFirst = isFirst }, Ordered) end
function Ordered:allows(mine, theirs)
  if self.isFirst then return mine < theirs end
  return theirs < mine
end

local Exam = class()
local function newExam(slots)
  local self = setmetatable({ slot = nil, rules = nil, choices = nil, count = slots }, Exam)
  for slot = slots, 1, -1 do self.choices = { item = slot, next = self.choices } end
  return self
end
function Exam:obey(rule) self.rules = { item = rule, next = self.rules } end

local function relate(a, b)
  local draw = random()
  if draw < 0.25 then
    a:obey(newRule(b))
    b:obey(newRule(a))
  elseif draw < 0.29 then
    a:obey(newSpaced(b, 2))
    b:obey(newSpaced(a, 2))
  elseif draw < 0.3 then
    a:obey(newOrdered(b, true))
    b:obey(newOrdered(a, false))
  end
end

local Solver = class()
local function newSolver(exams, slots)
  local self = setmetatable({ exams = nil, trail = nil, tries = 0 }, Solver)
  for _ = 1, exams do
    local exam, link = newExam(slots), self.exams
    while link do relate(exam, link.item); link = link.next end
    self.exams = { item = exam, next = self.exams }
  end
  return self
end
function Solver:tightest()
  local best, link = nil, self.exams
  while link do
    local exam = link.item
    if not exam.slot and (not best or exam.count < best.count) then best = exam end
    link = link.next
  end
  return best
end
function Solver:narrow(rule, slot)
  local exam = rule.other
  local kept, count, choice = nil, 0, exam.choices
  while choice do
    if rule:allows(slot, choice.item) then kept, count = { item = choice.item, next = kept }, count + 1 end
    choice = choice.next
  end
  if count < exam.count then
    self.trail = { exam = exam, choices = exam.choices, count = exam.count, previous = self.trail }
    exam.choices, exam.count = kept, count
  end
  return count > 0
end
function Solver:place(exam, slot)
  self.tries = self.tries + 1
  exam.slot = slot
  local link = exam.rules
  while link do
    local rule = link.item
    if not rule.other.slot and not self:narrow(rule, slot) then return false end
    link = link.next
  end
  return true
end
function Solver:undo(mark)
  while self.trail ~= mark do
    local change = self.trail
    change.exam.choices, change.exam.count = change.choices, change.count
    self.trail = change.previous
  end
end
function Solver:solve(patience)
  local exam = self:tightest()
  if not exam then return true end
  local mark, choice = self.trail, exam.choices
  while choice and self.tries < patience do
    if self:place(exam, choice.item) and self:solve(patience) then return true end
    self:undo(mark)
    choice = choice.next
  end
  exam.slot = nil
  return false
end

local solved, tries, total = 0, 0, 0
for _ = 1, 60 do
  local solver = newSolver(50, 7)
  if solver:solve(4000) then
    solved = solved + 1
    local link = solver.exams
    while link do total, link = total + link.item.slot, link.next end
  end
  tries = tries + solver.tries
end
print(("%d\n%d\n%d"):format(solved, tries, total))
