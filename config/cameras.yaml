# Each driver under its default launch file: the topic of its cloud, and parameters for the node.
realsense: {topic: /camera/camera/depth/color/points, axes: "z,-y"}
realsense_images:
  depth_topic: /camera/camera/aligned_depth_to_color/image_raw
  color_topic: /camera/camera/color/image_raw
zed: {topic: /zed/zed_node/point_cloud/cloud_registered, axes: "x,z"}
oak: {topic: /oak/points, axes: "z,-y"}
orbbec: {topic: /camera/depth_registered/points, axes: "z,-y"}
orbbec_plain: {topic: /camera/depth/points, axes: "z,-y"}
azure_kinect: {topic: /points2, axes: "z,-y"}
depth_image_proc: {topic: /points, axes: "z,-y"}
gazebo: {topic: /rgbd_camera/points, axes: "x,z"}
isaac: {topic: /depth_pcl}
livox: {topic: /livox/lidar, axes: "x,z"}
ouster: {topic: /ouster/points, axes: "-x,z"}
velodyne: {topic: /velodyne_points, axes: "x,z"}
rtabmap: {topic: /rtabmap/cloud_map}
demo: {topic: /demo_camera/points, fixed_frame: demo_odom}
