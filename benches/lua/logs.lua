-- Patterns: takes a web server's log apart with match, gmatch, find and gsub.
local scale = tonumber(arg and arg[1]) or 1

local seed = 3059
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local methods = { "GET", "GET", "POST", "PUT" }
local folders = { "api/v2/users", "static/img", "search", "docs/guide%20book" }
local lines = {}
for i = 1, 200 do
  lines[i] = ('10.%d.%d.%d [%02d:%02d:%02d] "%s /%s/%d?page=%d&q=a%%2B%d" %d %d  Agent/%d.1 (Linux; x64)'):format(
    random(255), random(255), random(255), random(23), random(59), random(59), methods[random(4)],
    folders[random(4)], random(9999), random(50), random(99), random(4) * 100 + 100, random(50000), random(9))
end

local function unescape(hex) return string.char(tonumber(hex, 16)) end

local sum, counts = 0, { GET = 0, POST = 0, PUT = 0 }
for _ = 1, math.ceil(830 * scale) do
  for _, line in ipairs(lines) do
    local host, time, method, url, status, size, agent =
      line:match('^(%S+) (%b[]) "(%u+) ([^"]*)" (%d+) (%d+)(.*)$')
    counts[method] = counts[method] + 1
    local question = url:find("?", 1, true)
    local path = url:sub(1, question - 1):gsub("%%(%x%x)", unescape)
    for key, value in url:sub(question + 1):gmatch("([^&=]+)=([^&]*)") do
      sum = sum + #key + #value
    end
    if status:find("^[45]") then sum = sum + tonumber(time:match(":(%d+)%]")) end
    local masked = host:gsub("%d+$", "x")
    sum = (sum * 7 + tonumber(size) + #path + #masked + #agent:match("^%s*(.-)%s*$"):lower()) % 1000000007
  end
end
print(sum, counts.GET, counts.POST, counts.PUT)
