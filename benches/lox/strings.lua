-- Joining short strings, growing long ones, and comparing both.
local function spell(prefix, length)
  if length == 0 then
    if prefix == "abcabcabcabc" or prefix == "cccccccccccc" then return 1 end
    return 0
  end
  return spell(prefix .. "a", length - 1) + spell(prefix .. "b", length - 1) + spell(prefix .. "c", length - 1)
end

local function repeated(word, times)
  local text = ""
  for _ = 1, times do text = text .. word end
  return text
end

local found = 0
for _ = 1, 3 do found = found + spell("", 12) end
print(found)
local same = 0
for _ = 1, 20000 do
  if repeated("tick tock ", 20) == repeated("tick tock tick tock ", 10) then same = same + 1 end
end
print(same)
