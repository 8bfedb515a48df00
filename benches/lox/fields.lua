-- Field reads and writes: balls that bounce in a box and pull on their neighbours.
local function Ball(seed, next)
  return {
    x = seed * 3.0, y = 300.0 - seed * 2, vx = 1 + seed / 16, vy = 2 - seed / 32,
    bounces = 0, next = next,
  }
end

local function step(ball)
  while ball.next ~= nil do
    local other = ball.next
    ball.vx = ball.vx + (other.x - ball.x) / 65536
    ball.vy = ball.vy + (other.y - ball.y) / 65536
    ball.x = ball.x + ball.vx
    ball.y = ball.y + ball.vy
    if ball.x < 0 or ball.x > 500 then ball.vx = -ball.vx; ball.bounces = ball.bounces + 1 end
    if ball.y < 0 or ball.y > 500 then ball.vy = -ball.vy; ball.bounces = ball.bounces + 1 end
    ball = other
  end
end

local balls = nil
for i = 0, 99 do balls = Ball(i, balls) end
for _ = 1, 30000 do step(balls) end
local bounces, ball = 0, balls
while ball ~= nil do bounces = bounces + ball.bounces; ball = ball.next end
print(("%g"):format(bounces))
print(("%g"):format(balls.x))
