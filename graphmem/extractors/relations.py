"""The canonical relations, in which extractors say what is most often said of people."""

# Of these a guess has one value at a time, whether or not the relation has been declared single-valued.
SINGLE_VALUED = {
    "lives_in": "a town, region or country",
    "comes_from": "a town, region or country",
    "works_at": "an employer",
    "works_as": "a job",
    "studies_at": "a school",
    "is_called": "a name",
    "married_to": "a person",
    "has_partner": "a person",
}
MULTI_VALUED = {
    "has_home": "a kind of home",
    "lives_with": "a person",
    "has_family": "a kind of relative, such as sister",
    "has_parent": "a person",
    "has_child": "a person",
    "has_sibling": "a person",
    "has_relative": "a person",
    "has_friend": "a person",
    "has_pet": "an animal, or its name",
    "has": "a possession or trait",
    "is": "a role or lasting quality",
    "studies": "a subject",
    "likes": "anything",
    "dislikes": "anything",
    "allergic_to": "a substance",
    "plans_to": "an action",
    "wants_to": "an action",
    "wants_to_be": "a job or role",
    "wants": "a thing",
}
# What the object of each is.
CANONICAL = SINGLE_VALUED | MULTI_VALUED
# These hold for years, so a profile shows their guesses.
DURABLE = CANONICAL.keys() - {"has", "plans_to", "wants_to", "wants_to_be", "wants"}
# A guess with less confidence is in no profile, and retires none that has more.
FIRM = 0.7
# The category of a place that has towns in it. Who lives in one may live in a town too.
REGION = "region"
# A claim of one ends the other.
OPPOSITES = {"likes": "dislikes", "dislikes": "likes"}
# Their objects are phrases, which name no entity.
ACTIONS = frozenset({"plans_to", "wants_to"})


def spoken(relation: str) -> str:
    """As it reads between a subject and an object."""
    return "is " * (relation in ("allergic_to", "married_to")) + relation.replace("_", " ")
