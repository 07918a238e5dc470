"""What boards and gateway must agree on: units, widths and the clocks' tolerance."""
