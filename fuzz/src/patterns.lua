-- Whether the pattern is accepted. If so, `find`, `match`, `gmatch` and `gsub` must tell the same story.
local pattern, subject = ...

local is_accepted, replaced, count = pcall(string.gsub, subject, pattern, "%0")
if not is_accepted then return false end
assert(replaced == subject, "replacing each match by itself has changed the subject")

-- `find` takes a text with no special character as it stands, so only it accepts a lone `)`.
local matched = table.pack(pcall(string.match, subject, pattern))
if not matched[1] then return false end

local found = table.pack(subject:find(pattern))
assert((found[1] ~= nil) == (count > 0), "find and gsub differ")
if found.n > 2 then
  for i = 3, found.n do assert(found[i] == matched[i - 1], "find and match differ in a capture") end
else
  assert(matched[2] == (found[1] and subject:sub(found[1], found[2])), "find and match differ")
end

if pattern:sub(1, 1) ~= "^" then
  for _ in subject:gmatch(pattern) do count = count - 1 end
  assert(count == 0, "gmatch and gsub differ")
end
return true
