;;;; Time. Universal time counts seconds from 1900. The local zone is the system's, or that of TZ.

(defconstant %unix-epoch 2208988800)
(defconstant internal-time-units-per-second 1000000 "Internal time is in microseconds.")

(defun get-internal-real-time ()
  "Return the time in microseconds."
  (%clock))

(defun get-internal-run-time ()
  "Return the time in microseconds. It is the real time: processor time is not measured."
  (%clock))

(defun get-universal-time ()
  "Return the seconds since the start of 1900."
  (+ (%floor (%clock) 1000000) %unix-epoch))

(defun get-decoded-time ()
  "Return the present time as DECODE-UNIVERSAL-TIME would."
  (decode-universal-time (get-universal-time)))

;; Years are counted from March, which puts the leap day at the end.
(defun %day-number (day month year)
  (let ((year (if (< month 3) (- year 1) year)))
    (+ (* 365 year) (%floor year 4) (- (%floor year 100)) (%floor year 400)
       (%floor (+ (* 153 (mod (- month 3) 12)) 2) 5) day -693902)))

(defun %date (day-number)
  "Return the day, month and year. Four centuries have 146,097 days, and four years have 1,461."
  (let* ((quarters (+ (* 4 (+ day-number 693901)) 3)) ; of days, since March of the year 0
         (in-century (logior (mod quarters 146097) 3))
         (fifths (+ (* 5 (%floor (mod in-century 1461) 4)) 2)) ; of days, since March
         (months (+ (%floor fifths 153) 2)))  ; since the January before that
    (values (+ (%floor (mod fifths 153) 5) 1)
            (+ (mod months 12) 1)
            (+ (* 100 (%floor quarters 146097)) (%floor in-century 1461) (%floor months 12)))))

(%defprimitive %zone (unix-time) "+0000")

(defun %local-zone (time)
  "Return how many hours west of Greenwich the local clocks are at TIME."
  (let ((east (%parse-fixnum (%zone (- time %unix-epoch))))) ; hours and minutes, as in 530
    (- (+ (truncate east 100) (/ (rem east 100) 60)))))

(defvar %*standard-zones* (%new-table 'eql) "That of each year that has been asked about.")

(defun %standard-zone (year)
  "Daylight saving puts the clocks forward, and never in both January and July."
  (or (gethash year %*standard-zones*)
      (setf (gethash year %*standard-zones*)
            (max (%local-zone (* 86400 (%day-number 1 1 year)))
                 (%local-zone (* 86400 (%day-number 1 7 year)))))))

(defun %full-year (year)
  "A YEAR of two digits is the one nearest to now."
  (if (and (integerp year) (>= year 1899))
      year
      (let ((earliest (- (nth-value 5 (get-decoded-time)) 50)))
        (+ earliest (mod (- (%check-type year '(or (mod 100) (integer 1899))) earliest) 100)))))

(defun encode-universal-time (second minute hour day month year &optional zone)
  "Return the universal time of a date. ZONE is in hours west of Greenwich."
  (let* ((time (+ (%check-range second 0 59) (* 60 (%check-range minute 0 59))
                  (* 3600 (%check-range hour 0 23))
                  (* 86400 (%day-number (%check-range day 1 31) (%check-range month 1 12)
                                        (%full-year year)))))
         (west (or zone (%local-zone (+ time (* 3600 (%local-zone time)))))))
    (%check-natural (+ time (* 3600 west)))))

(defun decode-universal-time (time &optional zone)
  "Return second, minute, hour, day, month, year, weekday (Monday is 0), daylight-p and zone."
  (%check-natural time)
  (let ((west (or zone (%local-zone time))))
    (multiple-value-bind (days seconds) (floor (- time (* 3600 west)) 86400)
      (multiple-value-bind (day month year) (%date days)
        (let ((standard (or zone (max west (%standard-zone year)))))
          (values (mod seconds 60) (mod (floor seconds 60) 60) (floor seconds 3600)
                  day month year (mod days 7) (< west standard) standard))))))

(%defprimitive %sleep (milliseconds) (error "Saved skills can only compute while they load."))

(defun sleep (seconds)
  "Wait for SECONDS, and return NIL."
  (let ((end (+ (%clock) (ceiling (* 1000000 (min (%check-type seconds '(real 0)) 1000000000))))))
    (loop while (< (%clock) end)
          do (%sleep (max 0 (ceiling (- end (%clock)) 1000))))))

(defmacro time (form)
  "Run FORM, and say on *TRACE-OUTPUT* how long it took."
  `(let ((%start (%clock)))
     (multiple-value-prog1 ,form
       (format *trace-output* "~&Evaluation took ~,3f seconds of real time.~%"
               (/ (- (%clock) %start) 1000000)))))
