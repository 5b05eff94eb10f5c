"""Reading ROS 2 bags as observations. It needs the extra `ros`."""
