-- Patterns: turns lightweight markup into HTML, and counts its words.
local scale = tonumber(arg and arg[1]) or 1

local seed = 4592
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local words = { "the", "quick", "*brown*", "fox", "**jumps over**", "a", "`lazy < dog`", "and", "R&D", "Then",
  "[a link](pages/one.html)", "again,", "${name}", "2031-04-17", "stops." }
local openings = { "", "", "", "# ", "## ", "- ", "- ", "> " }
local lines = {}
for i = 1, 100 do
  local line = {}
  for j = 1, 4 + random(10) do line[j] = words[random(#words)] end
  lines[i] = openings[random(#openings)] .. table.concat(line, " ")
end
local source = table.concat(lines, "\n") .. "\n"

local entities = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;" }
local function link(label, target) return '<a href="' .. target:sub(2, -2) .. '">' .. label .. "</a>" end

local function inline(text, variables)
  text = text:gsub("[<>&]", entities):gsub("%${(%w+)}", variables)
  text = text:gsub("%*%*(.-)%*%*", "<b>%1</b>"):gsub("%*([^*]+)%*", "<i>%1</i>"):gsub("`(.-)`", "<tt>%1</tt>")
  return (text:gsub("%[(.-)%](%b())", link):gsub("(%d+)%-(%d%d)%-(%d%d)", "%3.%2.%1"))
end

local sum = 0
for round = 1, math.ceil(500 * scale) do
  local out, variables = {}, { name = "reader " .. round }
  for line in source:gmatch("(.-)\n") do
    local mark, rest = line:match("^([#>-]+)%s+(.*)")
    local tag = not mark and "p" or mark == "-" and "li" or mark == ">" and "q" or "h" .. #mark
    out[#out + 1] = "<" .. tag .. ">" .. inline(rest or line, variables) .. "</" .. tag .. ">"
  end
  local html = table.concat(out, "\n")
  for word in html:gsub("%b<>", ""):gmatch("%f[%a]%a+") do sum = sum + #word end
  sum = (sum * 31 + #html) % 1000000007
end
print(sum)
