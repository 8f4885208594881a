;;;; QURI's everyday part, and base 64. A URI is an object (scheme host port path query fragment).

(defun %percent-encode (text keep-p)
  (let ((out (%object t)) (octets (%utf-8 (string text))))
    (dotimes (i (%size octets) out)
      (let ((octet (%ref octets i)))
        (if (and (< octet 128) (funcall keep-p (code-char octet)))
            (%push (code-char octet) out)
            (%add out (%join "%" (%small-digits octet 16 2))))))))

(defun quri:url-encode (text &key space-to-plus (encoding :utf-8))
  "Return TEXT with each character that is special in a URL written as %XX."
  (when (%latin-1-p encoding)
    (%unsupported "URL encoding in Latin-1"))
  (let ((encoded (%percent-encode (%check text stringp string)
                                  (lambda (char) (or (alphanumericp char) (find char "-._~"))))))
    (if space-to-plus (%replace-all "%20" "+" encoded) encoded)))

(defun quri:url-decode (text &key lenient)
  "Return TEXT with each %XX decoded, and a space for each plus."
  (let ((octets (%listed (%utf-8 (substitute #\Space #\+ text)))))
    (%from-utf-8
     (loop while octets
           for octet = (pop octets)
           for digits = (and (eq octet 37) (cdr octets)
                             (map 'string #'code-char (subseq octets 0 2)))
           collect (cond ((not (eq octet 37)) octet)
                         ((and digits (eq (%skip-digits digits 0 16) 2))
                          (setq octets (cddr octets))
                          (parse-integer digits :radix 16))
                         (lenient octet)
                         (t (error "A % in ~s is not followed by two hex digits." text)))))))

(defun quri:url-encode-params (alist &key space-to-plus)
  "Return the query string for an association list."
  (flet ((encode (it) (quri:url-encode (princ-to-string it) :space-to-plus space-to-plus)))
    (format nil "~{~{~a~@[=~a~]~}~^&~}"
            (mapcar (lambda (entry)
                      (list (encode (car entry)) (and (cdr entry) (encode (cdr entry)))))
                    alist))))

(defun quri:url-decode-params (query &key lenient)
  "Return the association list for a QUERY string."
  (mapcar (lambda (part)
            (multiple-value-bind (key value) (%cut-at "=" part)
              (cons (quri:url-decode key :lenient lenient)
                    (and value (quri:url-decode value :lenient lenient)))))
          (%split (string query) '(#\&) t)))

(defun quri:uri (designator)
  "Return the URI that a string spells."
  (if (eq (%kind designator) 'quri:uri)
      designator
      (multiple-value-bind (rest fragment)
          (%cut-at "#" (%simple (%check designator stringp string)))
        (multiple-value-bind (rest query) (%cut-at "?" rest)
          (multiple-value-bind (scheme place) (%cut-at "://" rest)
            (multiple-value-bind (authority path) (%cut-at "/" (or place ""))
              (multiple-value-bind (host port) (%cut-at ":" authority)
                (when (and port
                           (not (and (< 0 (%size port) 6) (eq (%skip-digits port 0 10) (%size port))
                                     (< (%digits-value port 0 (%size port) 10) 65536))))
                  (error
                   "The URL ~s has a bad port. Passwords and IPv6 addresses are not supported."
                   designator))
                (%make 'quri:uri (and place (%case scheme nil)) (and place host)
                       (and port (%digits-value port 0 (%size port) 10))
                       (if place (and path (%join "/" path)) (and (> (%size rest) 0) rest))
                       query fragment))))))))

(defun quri:uri-scheme (uri) "Return the scheme of URI." (%ref (quri:uri uri) 0))
(defun quri:uri-host (uri) "Return the host of URI." (%ref (quri:uri uri) 1))
(defun quri:uri-path (uri) "Return the path of URI." (%ref (quri:uri uri) 3))
(defun quri:uri-query (uri) "Return the query string of URI." (%ref (quri:uri uri) 4))
(defun quri:uri-fragment (uri) "Return the fragment of URI." (%ref (quri:uri uri) 5))

(defun quri:uri-port (uri)
  "Return the port of URI, or the usual one for its scheme."
  (or (%ref (quri:uri uri) 2)
      (second (assoc (quri:uri-scheme uri) '(("http" 80) ("https" 443)) :test #'equal))))

(defun quri:uri-query-params (uri)
  "Return the query of URI as an association list."
  (quri:url-decode-params (or (quri:uri-query uri) "")))

(defun quri:make-uri (&key (defaults "") (scheme (quri:uri-scheme defaults))
                        (host (quri:uri-host defaults)) (port (%ref (quri:uri defaults) 2))
                        (path (quri:uri-path defaults)) (query (quri:uri-query defaults))
                        (fragment (quri:uri-fragment defaults)))
  "Return a URI with the given parts. QUERY may be an association list."
  (%make 'quri:uri scheme host port path (if (consp query) (quri:url-encode-params query) query)
         fragment))

(defun quri:render-uri (uri &optional stream)
  "Return URI as a string, or print it on STREAM."
  (flet ((part (before index after)
           (let ((it (%ref (quri:uri uri) index)))
             (if it (%join before (if (%fixnump it) (%digits it) (string it)) after) ""))))
    (let ((text (%join (part "" 0 "://") (part "" 1 "") (part ":" 2 "") (part "" 3 "")
                       (part "?" 4 "")
                       (part "#" 5 ""))))
      (if stream (write-string text stream) text))))

(defun quri:merge-uris (reference base)
  "Return the URI that REFERENCE means on the page at BASE."
  (let* ((text (quri:render-uri reference)) (path (quri:uri-path text)))
    (cond ((quri:uri-host text) (quri:uri text))
          ((%starts-with-p "//" text) (quri:uri (%join (quri:uri-scheme base) ":" text)))
          (t (quri:make-uri :defaults base :query (quri:uri-query text)
                            :fragment (quri:uri-fragment text)
                            :path (cond ((not path) (quri:uri-path base))
                                        ((%starts-with-p "/" path) path)
                                        (t (%join (%folder-of (or (quri:uri-path base) "/"))
                                                  path))))))))

;;; Base 64

(defconstant %base-64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")

(defun %regroup-bits (numbers from to)
  (let ((bits 0) (count 0))
    (%collecting
      (dolist (number numbers)
        (setq bits (+ (ash (ldb (byte count 0) bits) from) number) count (+ count from))
        (%while (>= count to)
          (%collect (ldb (byte to (decf count to)) bits)))))))

(defun base64:usb8-array-to-base64-string (octets)
  "Return OCTETS in base 64."
  (let* ((missing (mod (- (length octets)) 3))
         (digits (%regroup-bits (concatenate 'list octets
                                             (make-list missing :initial-element 0)) 8 6)))
    (%join (map 'string (lambda (digit) (char %base-64 digit)) (butlast digits missing))
           (%repeat #\= missing))))

(defun base64:base64-string-to-usb8-array (string)
  "Return the octets that STRING holds in base 64."
  (coerce (%regroup-bits (map 'list (lambda (char)
                                      (or (position char %base-64)
                                          (error "~s is not base 64." char)))
                              (remove-if (lambda (char) (or (eq char #\=) (%blank-p char))) string))
                         6 8)
          'vector))

(defun base64:string-to-base64-string (string)
  "Return STRING, whose characters must each fit an octet, in base 64."
  (base64:usb8-array-to-base64-string (sb-ext:string-to-octets string :external-format :latin-1)))

(defun base64:base64-string-to-string (string)
  "Return the octets that STRING holds in base 64, as characters."
  (map 'string #'code-char (base64:base64-string-to-usb8-array string)))
