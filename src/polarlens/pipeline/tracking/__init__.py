"""Log to MLflow. Stages write their runs to an outbox, and another process sends them on."""
