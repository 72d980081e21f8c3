import { expect } from 'chai'
import { untilFormat } from '../../handlers/common/until.js'

describe('untildate and untiltime', () => {
  const word = (options, time) => Object.values(untilFormat(options)(Date.parse(time))).join(' ')

  it('follow the zone across midnight and a change of the clocks', () => {
    expect(word({}, '2030-12-31T23:59:59.999Z')).to.equal('2030-12-31 23:59:59')
    expect(word({ timeZone: 'Europe/Prague' }, '2030-12-31T23:00:00Z')).to.equal('2031-01-01 00:00:00')
    expect(word({ timeZone: 'Europe/Prague' }, '2030-03-31T00:59:59Z')).to.equal('2030-03-31 01:59:59')
    expect(word({ timeZone: 'Europe/Prague' }, '2030-03-31T01:00:00Z')).to.equal('2030-03-31 03:00:00')
  })

  it('follow the patterns, in which MM is the month of a date and the minute of a time', () => {
    const time = '2030-03-04T05:06:07Z'
    expect(word({ datePattern: 'DD.MM.YYYY', timePattern: 'HH:mm' }, time)).to.equal('04.03.2030 05:06')
    expect(word({ datePattern: 'd. m. yy', timePattern: 'H.MM.SS' }, time)).to.equal('4. 3. 30 5.06.07')
    expect(word({ datePattern: 'YYYYMMDD', timePattern: 'HHMMSS' }, time)).to.equal('20300304 050607')
  })

  it('refuse a pattern or zone that they cannot follow', () => {
    expect(() => untilFormat({ datePattern: 'DD MMM YYYY' })).to.throw('date pattern "DD MMM YYYY"')
    expect(() => untilFormat({ timePattern: 'hh:mm a' })).to.throw('time pattern')
    expect(() => untilFormat({ timeZone: 'Europe/Atlantis' })).to.throw('Europe/Atlantis')
  })
})
