"""Which wording counts people (R3). Every language's patterns read every text."""

import pytest

from handoff_shared.themes import may_state_a_count, states_a_count

COUNTS = """\
All 3 sort plots
All three gardeners keep a notebook
Both keep a notebook
Both struggled and gave up
Sorting is slow, but all four put up with it
In the end all 5 gave up
They both keep a notebook
Price matters to all three.
It confused both participants
3 of 5 keep a notebook
Fourteen of twenty keep a notebook
One in three keeps a notebook
Exports are slow (4/7)
Exports are slow (n=4)
Three gave up
Only one found the button
Only one participant pays
Two of them keep a notebook
Half never export
Two thirds of users never export
Three new users gave up
Alle 3 sortieren Beete
Alle drei Gärtner führen ein Heft
Beide führen ein Heft
Am Ende gaben alle drei auf
Der Preis ist beiden wichtig
3 von 5 führen ein Heft
Zwei von ihnen führen ein Heft
Nur zwei fanden den Knopf
Jeder Dritte gibt auf
Tous les 3 trient les parcelles
Toutes deux tiennent un carnet
Les deux tiennent un carnet
Ils trient tous les trois les parcelles
Au final les trois ont abandonné
3 sur 5 tiennent un carnet
Deux d’entre eux tiennent un carnet
Seuls deux ont trouvé le bouton
Trois trient les parcelles
Los 3 ordenan las parcelas
Ambas llevan un cuaderno
Al final los tres abandonaron
El precio importa para ambos
3 de 5 llevan un cuaderno
Dos de ellos llevan un cuaderno
Solo dos encontraron el botón
"""
OTHER_NUMBERS = """\
They missed all 3 buttons
Exports fail in both formats
Both price and speed matter
It confuses both customers and staff
They have email and chat, and want both
All 3 days were lost
All 2.5 GB must be sent again
Three steps are too many
Two-factor sign-in is slow
Version 2.3 failed
After 3 days users give up
30 minutes wasted on each export
They file 3 in 10 minutes
Support should be open 24/7
3 different screens ask for it
Six payment steps are too many
Once open, the menu hides the plot
Sie übersehen alle 3 Knöpfe
Sie übersehen alle drei neuen Knöpfe
Alle 3 Tage wird gegossen
Der Export scheitert in beiden Formaten
Drei Schritte sind zu viel
Ils ratent les 3 boutons
Tous les 3 jours, il faut arroser
Il faut arroser tous les deux jours
Trois étapes, c'est trop
No ven los 3 botones
La exportación falla en ambos formatos
Los 3 días se pierden
Tres pasos son demasiados
Riegan a las 3 en verano
"""


@pytest.mark.parametrize("text", COUNTS.splitlines())
def test_a_head_count_is_found_unless_it_is_quoted(text):
    assert states_a_count(text) or may_state_a_count(text)
    assert not may_state_a_count(f"“{text}”")


@pytest.mark.parametrize("text", OTHER_NUMBERS.splitlines())
def test_other_numbers_are_left_alone(text):
    assert not (states_a_count(text) or may_state_a_count(text))


@pytest.mark.parametrize("text", ["All 3 buttons are hidden", "Ambos formatos fallan"])
def test_what_may_count_things_is_only_a_doubt(text):
    assert may_state_a_count(text)
    assert not states_a_count(text)
