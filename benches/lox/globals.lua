-- A simulation whose whole state is in globals: a queue with two periodic clocks.
now, arrival, service, waiting, served, delay = 0, 0, 0, 0, 0, 0

function run(last)
  while now < last do
    now = now + 1
    arrival = arrival + 7
    if arrival >= 23 then arrival = arrival - 23; waiting = waiting + 1 end
    service = service + 5
    if service >= 16 then
      service = service - 16
      if waiting > 0 then waiting = waiting - 1; served = served + 1 end
    end
    delay = delay + waiting
  end
end

run(6000000)
print(("%g"):format(served))
print(("%g"):format(delay / now))
