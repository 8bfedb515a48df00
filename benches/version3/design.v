// A multiplier that accumulates, behind a small queue.
module top(input clk, input reset, input push, input [15:0] a, input [15:0] b, output reg [39:0] sum);
  reg [31:0] queue [0:7];
  reg [2:0] head, tail;
  wire [31:0] next = queue[head];
  always @(posedge clk)
    if (reset) begin
      head <= 0;
      tail <= 0;
      sum <= 0;
    end else begin
      if (push) begin
        queue[tail] <= {a, b};
        tail <= tail + 1;
      end
      if (head != tail) begin
        sum <= sum + next[31:16] * next[15:0];
        head <= head + 1;
      end
    end
endmodule
