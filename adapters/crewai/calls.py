from crewai import Agent, Crew, Task


def asker(made):
    if isinstance(made, Task) and made.agent:
        return ask_a_task
    return ask_an_agent if isinstance(made, Agent) else None


def ask_a_task(task, given):
    task.context = []  # or it waits for the tasks before it
    result = Crew(agents=[task.agent], tasks=[task]).kickoff()
    return result.pydantic or result.json_dict


def ask_an_agent(agent, given):
    task = Task(description=given.prompt, expected_output="The answer.", agent=agent)
    return ask_a_task(task, given)
