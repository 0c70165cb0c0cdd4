<mujoco model="boxes and arm">
  <option timestep="0.004" integrator="implicitfast"/>
  <default>
    <default class="box">
      <geom type="box" size="0.15 0.15 0.15" density="400"/>
    </default>
    <default class="arm">
      <geom type="capsule" size="0.04"/>
      <joint axis="0 1 0" damping="2"/>
      <position kp="150" dampratio="1"/>
    </default>
  </default>

  <worldbody>
    <geom type="plane" size="5 5 0.1"/>

    <!-- Three boxes land in a stack, and three tumble. -->
    <body name="stack1" pos="0 0 0.3"><freejoint/><geom class="box"/></body>
    <body name="stack2" pos="0.02 0 0.8"><freejoint/><geom class="box"/></body>
    <body name="stack3" pos="0 0.03 1.3"><freejoint/><geom class="box"/></body>
    <body name="tumbler1" pos="1 0 1" euler="20 30 0"><freejoint/><geom class="box"/></body>
    <body name="tumbler2" pos="1.1 0.1 2" euler="50 10 40"><freejoint/><geom class="box"/></body>
    <body name="tumbler3" pos="0.9 -0.1 6" euler="10 70 20"><freejoint/><geom class="box"/></body>

    <!-- Servos hold the shoulder and the elbow against gravity. The wrist swings until it hangs. -->
    <body name="post" pos="-2.5 0 0" childclass="arm">
      <geom fromto="0 0 0 0 0 1.2"/>
      <body name="upper_arm" pos="0 0.1 1.2">
        <joint name="shoulder"/>
        <geom fromto="0 0 0 0.5 0 0"/>
        <body name="forearm" pos="0.5 0 0">
          <joint name="elbow"/>
          <geom fromto="0 0 0 0.4 0 0"/>
          <body name="hand" pos="0.4 0 0">
            <joint name="wrist" damping="0.3"/>
            <geom fromto="0 0 0 0.15 0 0"/>
            <body name="tool" pos="0.2 0 0"><geom type="sphere" size="0.06"/></body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position class="arm" joint="shoulder"/>
    <position class="arm" joint="elbow"/>
  </actuator>
</mujoco>
