;;;; FORMAT: parsing a control string, and the directives that steer the others.
;;;; A parsed string is a list of strings and directives.

(%defrecord %directive
  %directive-character
  %directive-parameters
  %directive-colon
  %directive-at
  %directive-varies                     ; is a parameter V or #?
  %directive-clauses                    ; what a bracket such as ~[ encloses; for ~/, the function
  %directive-marks                      ; the directives that end its clauses, the last first
  %directive-handler)                   ; found on first use

(defvar %*arguments* nil "The arguments that FORMAT has yet to use.")
(defvar %*all-arguments* nil "All the arguments at this level, which ~* moves among.")
(defvar %*later-rounds* t "The lists that ~:{ has yet to use, or T outside it.")
(defvar %*parsed* nil "Recent control strings, each with its parse.")

(defun format (destination control &rest arguments)
  "Print ARGUMENTS as CONTROL says: to a stream, to standard output for T, or for NIL to a string."
  (cond ((not destination) (let ((out (%object t)))
                             (%format out control arguments)
                             out))
        (t (%writing (cond ((eq destination t) nil)
                           ((%header-p destination) (%string-filler destination))
                           (t destination))
             (%format out control arguments))
           nil)))

;; With nothing but ~A and ~D, (format nil "~a!" x) becomes (%add (%format-plain out x nil) "!").
(define-compiler-macro format (destination control &rest arguments)
  (let ((parts (and (not destination) (eq (%kind control) t) (not (%library-p %scope))
                    (%split-at "~" control 0 (%size control)))))
    (if (and (eq (length parts) (+ (length arguments) 1))
             (every (lambda (part) (eq (%scan "aAdD" part 0 (%size part)) 0)) (cdr parts)))
        (let ((temps (%map (lambda (argument) (%temp)) arguments))
              (form `(%add (%object t) ,(pop parts))))
          (dolist (temp temps `(%let ,temps ,arguments ,form))
            (setq form `(%format-plain ,form ,temp ,(char-equal (char (car parts) 0) #\d)))
            (when (> (%size (car parts)) 1)
              (setq form `(%add ,form ,(%from (car parts) 1))))
            (pop parts)))
        %form)))

(defun %format-plain (out object decimal-p)
  "Add OBJECT to OUT as a bare ~A does, or a bare ~D. Return OUT."
  (cond ((eq (%kind object) t) (%add out object))
        ((%fixnump object) (%add out (if decimal-p (%digits object) (%text-of object nil))))
        (decimal-p (%format-in-radix out object 10 nil nil nil) out)
        (t (%print-object object out nil) out)))

(defmacro formatter (control)
  "Return a function of a stream and arguments that formats them as CONTROL says."
  `(lambda (%stream &rest %arguments)
     (let ((%unused nil))
       (%writing %stream (setq %unused (%format (%stream-buffer %stream) ,control %arguments)))
       %unused)))

(defun %format (out control arguments)
  "Format to the string OUT, and return the arguments that were not used."
  (if (functionp control)
      (apply control (%output-stream out) arguments)
      (let ((%*arguments* arguments) (%*all-arguments* arguments))
        (%catch '%escape (%run-format (%parsed control) out))
        %*arguments*)))

(defun %format-error (control &rest arguments)
  (error "error in FORMAT: ~?" control arguments))

;;; Parsing

(defun %parsed (control)
  (unless (eq (%kind control) t)
    (setq control (%simple (%check control stringp string))))
  (let ((entry (%assoc control 'equal nil %*parsed*)))
    (unless entry
      (setq entry (cons (%from control 0) (car (%parse-until (%input-stream control 0) nil))))
      (setq %*parsed* (cons entry (and (< (length %*parsed*) 40) %*parsed*))))
    (cdr entry)))

(defun %take-until (in end)
  (%slice (%stream-text in) (%stream-position in) (setf (%stream-position in) end)))

(defun %parse-until (in closer)
  "Parse up to a ~; or the directive CLOSER. Return (items . that directive)."
  (let ((items nil) (mark nil) (text (%stream-text in)))
    (%while (and (not mark) (%peek in))
      (let ((tilde (or (%search "~" text (%stream-position in)) (%size text))))
        (if (> tilde (%stream-position in))
            (push (%take-until in tilde) items)
            (let* ((directive (%parse-directive in)) (char (%directive-character directive)))
              (cond ((not (%memq char '(#\; #\] #\} #\) #\>)))
                     (push (%simplified directive) items))
                    ((and closer (%memq char (list closer #\;))) (setq mark directive))
                    (t (%format-error "~~~a is out of place in ~s" char text)))))))
    (when (and closer (not mark))
      (%format-error "a closing ~~~a is missing from ~s" closer text))
    (cons (%reverse-onto items nil) mark)))

(defun %simplified (directive)
  "Return a bare ~% as a string, a bare ~A as NIL and a bare ~D as T, which are done at once."
  (if (or (%directive-parameters directive) (%directive-colon directive) (%directive-at directive))
      directive
      (case (%directive-character directive) (#\% %newline) (#\A nil) (#\D t) (t directive))))

(defun %parse-parameter (in)
  (let* ((text (%stream-text in)) (start (%stream-position in))
         (digits (%after-sign text start)) (end (%skip-digits text digits 10)))
    (cond ((> end digits)
           (setf (%stream-position in) end)
           (* (if (eq (%ref text start) #\-) -1 1) (%digits-value text digits end 10)))
          ((%memq (%peek in) '(#\v #\V)) (%take in) '%next)
          ((eq (%peek in) #\#) (%take in) '%count)
          ((eq (%peek in) #\') (%take in) (%take in)))))

(defun %parse-directive (in)
  (%take in)
  (let ((parameters (list (%parse-parameter in))) (colon nil) (at nil))
    (%while (eq (%peek in) #\,)
      (%take in)
      (push (%parse-parameter in) parameters))
    (%while (%memq (%peek in) '(#\: #\@))
      (when (if (eq (%peek in) #\:) colon at)
        (%format-error "a modifier is repeated in ~s" (%stream-text in)))
      (if (eq (%take in) #\:) (setq colon t) (setq at t)))
    (let* ((char (char-upcase (or (%take in) (%format-error "~s ends in the middle of a directive"
                                                            (%stream-text in)))))
           (directive (%make '%directive char (and (or (car parameters) (cdr parameters))
                                                   (%reverse-onto parameters nil))
                             colon at (or (%memq '%next parameters) (%memq '%count parameters))
                             nil nil nil)))
      (cond ((%memq char '(#\[ #\{ #\( #\<))
             (%parse-clauses in directive (second (%memq char '(#\[ #\] #\{ #\} #\( #\) #\< #\>)))))
            ((eq char #\/) (%parse-function-name in directive))
            ((and (eq char #\Newline) (not colon))
             (%take-until in (%skip-blanks (%stream-text in) (%stream-position in)
                                           (%size (%stream-text in))))))
      directive)))

(defun %parse-clauses (in directive closer)
  (let ((clause (%parse-until in closer)))
    (setf (%directive-clauses directive)
          (%append (%directive-clauses directive) (list (car clause))))
    (push (cdr clause) (%directive-marks directive))
    (when (eq (%directive-character (cdr clause)) #\;)
      (when (%memq closer '(#\} #\)))
        (%format-error "~~; is out of place in ~s" (%stream-text in)))
      (%parse-clauses in directive closer))))

(defun %parse-function-name (in directive)
  (let ((end (or (%search "/" (%stream-text in) (%stream-position in))
                 (%format-error "a closing / is missing from ~s" (%stream-text in)))))
    (setf (%directive-clauses directive) (read-from-string (%take-until in end)))
    (%take in)))

;;; Running

(defun %argument ()
  (let ((arguments %*arguments*))
    (setq %*arguments* (cdr (or arguments (%format-error "there are no more arguments"))))
    (car arguments)))

(defun %run-format (items out)
  (dolist (item items)
    (cond ((eq (%kind item) t) (%add out item))
          ((or (not item) (eq item t)) (%format-plain out (%argument) item))
          (t (let ((parameters (%directive-parameters item)))
               (funcall (or (%directive-handler item) (%find-handler item))
                        out item (%directive-colon item) (%directive-at item)
                        (if (and parameters (%directive-varies item))
                            (%map '%parameter-value parameters)
                            parameters)))))))

(defun %find-handler (directive)
  (let* ((char (%directive-character directive)) (handler (%handler-for char)))
    (when (nthcdr (second handler) (%directive-parameters directive))
      (%format-error "~~~a takes at most ~d parameter~:p" char (second handler)))
    (setf (%directive-handler directive) (car handler))))

(defun %parameter-value (parameter)
  (cond ((eq parameter '%next) (%argument))
        ((eq parameter '%count) (length %*arguments*))
        (t parameter)))

(defun %handler-for (char)
  "Return the function for a directive, and the most parameters that it takes."
  (case char
    ((#\A #\S) '(%format-object 4)) ((#\D #\B #\O #\X) '(%format-integer 4))
    ((#\% #\& #\| #\~) '(%format-repeat 1)) (#\F '(%format-fixed 5)) (#\{ '(%format-each 1))
    (#\^ '(%format-escape 3)) (#\[ '(%format-choice 1)) (#\( '(%format-case 0))
    (#\$ '(%format-money 4)) (#\E '(%format-exponential 7)) (#\G '(%format-general 7))
    (#\R '(%format-radix 5)) (#\P '(%format-plural 0)) (#\C '(%format-character 0))
    (#\T '(%format-tab 2)) (#\* '(%format-skip 1)) (#\? '(%format-nested 0))
    (#\< '(%format-justified 4)) (#\W '(%format-write 0)) (#\/ '(%format-call 99))
    ((#\Newline #\_ #\I) '(%format-layout 1))
    (t (%format-error "unknown directive ~~~a" char))))

(defmacro %directive (parameters &body body)
  "Run BODY with each (name default) in PARAMETERS bound to the next of the directive's."
  `(let* ,(%map (lambda (spec)
                  `(,(car spec) (if parameters (or (pop parameters) ,(cadr spec)) ,(cadr spec))))
                parameters)
     ,@body))

(defun %format-escape (out directive colon at parameters)
  (when (and colon (eq %*later-rounds* t))
    (%format-error "~~:^ is outside a ~~:{"))
  (let ((given (and parameters (remove nil parameters))))
    (when (cond ((not given) (not (if colon %*later-rounds* %*arguments*)))
                ((not (cdr given)) (eq (car given) 0))
                ((not (cdr (cdr given))) (eql (car given) (car (cdr given))))
                (t (%apply '<= given)))
      (%throw '%escape (if colon '%all '%round)))))

(defun %format-skip (out directive colon at parameters)
  (let* ((size (length %*all-arguments*))
         (here (- size (length %*arguments*)))
         (target (if at
                     (or (car parameters) 0)
                     (+ here (* (if colon -1 1) (or (car parameters) 1))))))
    (unless (<= 0 target size)
      (%format-error "~~* goes beyond the arguments"))
    (setq %*arguments* (nthcdr target %*all-arguments*))))

(defun %format-nested (out directive colon at parameters)
  (let ((control (%argument)))
    (if at
        (setq %*arguments* (%format out control %*arguments*))
        (%format out control (%argument)))))

(defun %format-choice (out directive colon at parameters)
  (let ((clauses (%directive-clauses directive))
        (last-separator (second (%directive-marks directive))))
    (when (and (or colon at) (not (eq (length clauses) (if colon 2 1))))
      (%format-error "~~:[ needs two clauses, and ~~@[ one"))
    (%run-format (cond (colon (if (%argument) (second clauses) (first clauses)))
                       (at (if (car %*arguments*) (first clauses) (%argument)))
                       (t (let ((index (or (car parameters) (%argument))))
                            (cond ((< -1 (%check index integerp integer) (length clauses))
                                   (nth index clauses))
                                  ((and last-separator (%directive-colon last-separator))
                                   (car (last clauses)))))))
                 out)))

(defun %items-of (control)
  "Return the parse of CONTROL, a string or a function, for a ~{ that encloses nothing."
  (if (functionp control)
      (list (%make '%directive #\? nil nil nil nil nil nil
                   (lambda (out &rest others)
                     (setq %*arguments* (%format out control %*arguments*)))))
      (%parsed control)))

(defun %format-each (out directive colon at parameters)
  (let* ((items (or (car (%directive-clauses directive)) (%items-of (%argument))))
         (list (if at %*arguments* (%argument)))
         (limit (car parameters))
         (once (%directive-colon (car (%directive-marks directive)))))
    (let ((%*arguments* (%check list listp list)) (%*all-arguments* list))
      (%catch '%escape
        (%while (and (or %*arguments* once) (not (eq limit 0)))
          (setq once nil limit (and limit (- limit 1)))
          (if colon
              (let* ((round (pop %*arguments*)) (%*later-rounds* %*arguments*)
                     (%*arguments* (%check round listp list)) (%*all-arguments* round))
                (when (eq (%catch '%escape (%run-format items out)) '%all)
                  (setq limit 0)))
              (%run-format items out))))
      (setq list %*arguments*))
    (when at
      (setq %*arguments* list))))

(defun %format-case (out directive colon at parameters)
  (let ((start (%size out)))
    (unwind-protect (%run-format (car (%directive-clauses directive)) out)
      (let ((text (%from out start)))
        (%add (%resize out start nil)
              (cond ((and colon at) (string-upcase text))
                    (colon (string-capitalize text))
                    (at (let ((first (position-if #'alphanumericp text)))
                          (string-upcase (string-downcase text) :end (if first (+ first 1) 0))))
                    (t (string-downcase text))))))))

(defun %format-justified (out directive colon at parameters)
  (let ((segments nil) (first-mark (car (last (%directive-marks directive)))))
    (if (%directive-colon (car (%directive-marks directive)))
        (%format-block out (%directive-clauses directive) colon at)
        (%directive ((width 0) (increment 1) (least 0) (pad #\Space))
          (%catch '%escape (dolist (clause (%directive-clauses directive))
                             (let ((text (%object t)))
                               (%run-format clause text)
                               (push text segments))))
          (setq segments (reverse segments))
          (let* ((overflow (and (%directive-colon first-mark) (pop segments)))
                 (text (if segments (%justify segments colon at width increment least pad) ""))
                 (parameters (mapcar #'%parameter-value (%directive-parameters first-mark))))
            (%directive ((spare 0) (line 72))
              (when (and overflow (> (+ (%column out) (%size text) spare) line))
                (%add out overflow)))
            (%add out text))))))

(defun %justify (segments before after width increment least pad)
  (let* ((least (if (or before after (cdr segments)) least 0)) ; SBCL's rule for a lone segment
         (segments (append (and (or before (not (or after (cdr segments)))) '(""))
                           segments
                           (and after '(""))))
         (gaps (- (length segments) 1))
         (size (reduce #'+ segments :key #'length))
         (needed (+ size (* gaps least)))
         (room (- (+ width (* increment (max 0 (ceiling (- needed width) increment)))) size))
         (text (%join (pop segments))))
    (dolist (segment segments text)
      (%add (%add text (%repeat pad (%floor room gaps))) segment)
      (decf room (%floor room gaps))
      (decf gaps))))

(defun %format-block (out clauses colon at)
  "Run ~<prefix~;body~;suffix~:> on one line, as SBCL does when *PRINT-PRETTY* is false."
  (let* ((list (if at (shiftf %*arguments* nil) (%argument)))
         (%*arguments* list)
         (%*all-arguments* list))
    (when *print-pretty*
      (%unsupported "A logical block in FORMAT while *PRINT-PRETTY* is true"))
    (%run-format (if (cdr clauses) (pop clauses) (and colon '("("))) out)
    (%catch '%escape (%run-format (first clauses) out))
    (%run-format (if (cdr clauses) (second clauses) (and colon '(")"))) out)))
