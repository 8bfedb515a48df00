-- A backtracking pattern matcher built from closures, over a linked text, that collects its matches.

-- A pattern takes the rest of the text, and what to do with the text that it leaves.
local function test(accepts)
  return function(text, after) return text and accepts(text.head) and after(text.tail) end
end
local function letter(wanted)
  return test(function(given) return given == wanted end)
end
local function both(first, second)
  return function(text, after)
    return first(text, function(rest) return second(rest, after) end)
  end
end
local function either(first, second)
  return function(text, after) return first(text, after) or second(text, after) end
end
local function many(part)
  local function match(text, after)
    return part(text, function(rest) return match(rest, after) end) or after(text)
  end
  return match
end
local function some(part) return both(part, many(part)) end

local function write(length)
  local noise = 0.662
  local text
  for _ = 1, length do
    noise = 3.99 * noise * (1 - noise)
    local head = noise < 0.05 and " " or noise < 0.3 and "a" or noise < 0.55 and "t" or noise < 0.8 and "e"
      or noise < 0.95 and "n" or "s"
    text = { head = head, tail = text }
  end
  return text
end

local function slice(from, to)
  local word = ""
  while from ~= to do word, from = word .. from.head, from.tail end
  return word
end

-- The distinct matches with their counts, the latest first.
local Tally = {}
Tally.__index = Tally
function Tally:add(word)
  self.total = self.total + 1
  local before
  local entry = self.entries
  while entry and entry.word ~= word do before, entry = entry, entry.tail end
  if not entry then
    entry = { head = 0, tail = self.entries, word = word }
    self.distinct = self.distinct + 1
  elseif before then
    before.tail = entry.tail
    entry.tail = self.entries
  end
  entry.head = entry.head + 1
  self.entries = entry
end

local function search(pattern, text)
  local tally = setmetatable({ distinct = 0, total = 0 }, Tally)
  local stop
  local function found(rest) stop = rest; return true end
  while text do
    if pattern(text, found) then tally:add(slice(text, stop)); text = stop else text = text.tail end
  end
  print(("%g\n%g\n%s"):format(tally.total, tally.distinct, tally.entries.word))
end

local function isVowel(given) return given == "a" or given == "e" end
local function isConsonant(given) return given ~= " " and not isVowel(given) end
local vowel, consonant = test(isVowel), test(isConsonant)
local text = write(100000)
search(both(letter("s"), both(some(vowel), letter("n"))), text)
search(both(some(both(consonant, vowel)), either(letter("t"), letter(" "))), text)
search(both(letter("t"), both(many(either(vowel, letter("n"))), both(consonant, letter("t")))), text)
search(both(vowel, both(many(either(vowel, consonant)), both(letter("e"), both(letter("e"), letter("e"))))), write(3000))
