# The topic and axes of each driver's cloud, under its default launch file.
realsense: {topic: /camera/camera/depth/color/points, axes: "z,-y"}
zed: {topic: /zed/zed_node/point_cloud/cloud_registered, axes: "x,z"}
oak: {topic: /oak/points, axes: "z,-y"}
orbbec: {topic: /camera/depth_registered/points, axes: "z,-y"}
orbbec_plain: {topic: /camera/depth/points, axes: "z,-y"}
azure_kinect: {topic: /points2, axes: "z,-y"}
gazebo: {topic: /rgbd_camera/points, axes: "x,z"}
