blueprint:
  name: Send graphmem's alerts to a phone
  description: An alarm, such as smoke or a leak, is sent as urgent.
  domain: automation
  input:
    alerts:
      name: Alerts
      default: event.graphmem_alert
      selector:
        entity:
          filter: { integration: graphmem, domain: event }
    phone:
      name: Phone
      description: The companion app's action, such as notify.mobile_app_my_phone.
      selector:
        text:

mode: queued
max: 100
triggers:
  # An entity that comes back shows its last alert again, which is no new one.
  - trigger: state
    entity_id: !input alerts
    not_from: unavailable
    not_to: [unavailable, unknown]
conditions: "{{ trigger.from_state is not none and trigger.to_state is not none }}"
variables:
  is_alarm: "{{ trigger.to_state is not none and trigger.to_state.attributes.get('event_type') == 'alarm' }}"
actions:
  - action: !input phone
    data:
      title: "{{ 'Alarm at home' if is_alarm else 'Something is odd at home' }}"
      message: "{{ trigger.to_state.attributes.reason }}"
      data: >-
        {{ {'ttl': 0, 'priority': 'high', 'push': {'interruption-level': 'time-sensitive'}} if is_alarm else {} }}
