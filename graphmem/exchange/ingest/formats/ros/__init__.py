"""Reading ROS bags as observations. It needs the extra `ros`."""
