-- An order book: queues of orders at sorted price levels, and traders that quote, cancel and take.
local function class(parent)
  local methods = {}
  for name, method in pairs(parent or {}) do methods[name] = method end
  methods.__index = methods
  return methods
end

local noise = 0.662
local function random() noise = 3.99 * noise * (1 - noise); return noise end

-- A whole number from 1 up, the small ones more often.
local function few()
  local count = 1
  while random() > 0.3 do count = count + 1 end
  return count
end

local Order = class()
local function newOrder(owner, price, size)
  return setmetatable({ owner = owner, price = price, size = size, level = nil, ahead = nil, behind = nil }, Order)
end
function Order:cancel() if self.level then self.level:remove(self) end end

local Level = class()
local function newLevel(price, worse)
  return setmetatable({ price = price, worse = worse, first = nil, last = nil }, Level)
end
function Level:append(order)
  order.level, order.ahead = self, self.last
  if self.last then self.last.behind = order else self.first = order end
  self.last = order
end
function Level:remove(order)
  if order.ahead then order.ahead.behind = order.behind else self.first = order.behind end
  if order.behind then order.behind.ahead = order.ahead else self.last = order.ahead end
  order.level, order.ahead, order.behind = nil, nil, nil
end

-- The bids have the sign 1, and the offers -1.
local Side = class()
local function newSide(sign) return setmetatable({ sign = sign, levels = nil }, Side) end
function Side:beats(price, other) return self.sign * (price - other) > 0 end
function Side:best()
  while self.levels and not self.levels.first do self.levels = self.levels.worse end
  return self.levels
end
function Side:rest(order)
  local better, level = nil, self.levels
  while level and self:beats(level.price, order.price) do better, level = level, level.worse end
  if not level or level.price ~= order.price then
    level = newLevel(order.price, level)
    if better then better.worse = level else self.levels = level end
  end
  level:append(order)
end

local Book = class()
function Book:submit(owner, action, price, size)
  local order = newOrder(owner, price, size)
  local own, opposite = self.bids, self.offers
  if action == "sell" then own, opposite = opposite, own end
  local level = opposite:best()
  while order.size > 0 and level and not own:beats(level.price, price) do
    self:trade(order, level.first, own.sign)
    level = opposite:best()
  end
  if order.size > 0 then own:rest(order) end
  return order
end
function Book:trade(taker, maker, sign)
  local size = taker.size
  if maker.size < size then size = maker.size end
  taker.size = taker.size - size
  maker.size = maker.size - size
  taker.owner:fill(sign * size, maker.price)
  maker.owner:fill(-sign * size, maker.price)
  if maker.size == 0 then maker:cancel() end
  self.price = maker.price
  self.trades = self.trades + 1
end

local Trader = class()
local function newTrader(kind, next)
  return setmetatable({ next = next, shares = 0, cash = 0, bid = nil, offer = nil }, kind)
end
function Trader:fill(shares, price) self.shares = self.shares + shares; self.cash = self.cash - shares * price end
function Trader:withdraw()
  if self.bid then self.bid:cancel() end
  if self.offer then self.offer:cancel() end
end

-- Quotes both sides, and leans against what it holds.
local Dealer = class(Trader)
function Dealer:act(book)
  self:withdraw()
  local middle = book.price
  if self.shares > 20 then middle = middle - 2 end
  if self.shares < -20 then middle = middle + 2 end
  self.bid = book:submit(self, "buy", middle - few(), few())
  self.offer = book:submit(self, "sell", middle + few(), few())
end

-- Trades towards its own idea of the right price.
local Investor = class(Trader)
function Investor:act(book)
  self:withdraw()
  local worth = 940 + 100 * random() - self.shares
  if book.price < worth then
    self.bid = book:submit(self, "buy", book.price + 4 - few(), few())
  else
    self.offer = book:submit(self, "sell", book.price - 4 + few(), few())
  end
end

-- Follows the trend, and leaves nothing in the book.
local Chaser = class(Trader)
local function newChaser(next)
  local self = newTrader(Chaser, next)
  self.average = 1000
  return self
end
function Chaser:act(book)
  self.average = 0.9 * self.average + 0.1 * book.price
  if book.price > self.average + 1 and self.shares < 30 then
    book:submit(self, "buy", book.price + 3, few()):cancel()
  end
  if book.price < self.average - 1 and self.shares > -30 then
    book:submit(self, "sell", book.price - 3, few()):cancel()
  end
end

local book = setmetatable({ bids = newSide(1), offers = newSide(-1), price = 1000, trades = 0 }, Book)
local traders
for _ = 1, 40 do traders = newTrader(Dealer, newTrader(Investor, newChaser(newTrader(Investor, traders)))) end
for _ = 1, 7000 do
  local trader = traders
  while trader do trader:act(book); trader = trader.next end
end
local winners, trader = 0, traders
while trader do
  if trader.cash + trader.shares * book.price > 0 then winners = winners + 1 end
  trader = trader.next
end
print(("%d\n%d\n%d"):format(book.trades, book.price, winners))
